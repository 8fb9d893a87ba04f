#pragma once

#include <cuda.h>

#include "ricci/device.hpp"

namespace ricci::cuda {

struct Driver;
struct Queue;

/// Unlike a context's handle, this is never used again for another, not even after a reset.
using ContextId = unsigned long long;

struct Context {
  CUcontext handle = nullptr;
  ContextId id = 0;

  bool operator==(const Context&) const = default;
};

/// False once the device has been reset, which ends the context's streams, events and modules.
bool is_alive(Context context);

/// The caller's current context if it is on this device, and else the device's primary one.
CUcontext context_for(int device);

/// The pool that Ricci allocates from, or null if the device has no pools. It keeps what is freed, so that a warm
/// allocation maps no memory. It belongs to no context, and outlasts a reset.
CUmemoryPool memory_pool(int device);

/// Makes a context current, and afterwards leaves the thread as it found it.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ContextScope(CUcontext context, CUcontext current);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  const Driver* driver_;  ///< Null unless the context was pushed.
};

/// The same for the context that Ricci uses for a device.
class DeviceScope {
 public:
  explicit DeviceScope(int device);

  Context context() const { return context_; }

  /// The stream as the calling thread means it.
  Queue queue(Stream stream) const;

 private:
  DeviceScope(int device, CUcontext current);

  Context context_;
  ContextScope scope_;
};

/// A capture under way, even on another thread, forbids calls such as those that allocate and free, lest its graph be
/// expected to repeat them. This lets the thread make them, for work that is no part of that graph.
class RelaxedScope {
 public:
  RelaxedScope();
  RelaxedScope(const RelaxedScope&) = delete;
  RelaxedScope& operator=(const RelaxedScope&) = delete;
  ~RelaxedScope();

 private:
  const Driver* driver_;
  CUstreamCaptureMode other_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace ricci::cuda
