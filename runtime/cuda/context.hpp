#pragma once

#include <cuda.h>

namespace ricci::cuda {

/// The caller's current context if it is on this device, and else the device's primary one.
CUcontext context_for(int device);

/// Unlike a context's handle, this is never used again for another.
using ContextId = unsigned long long;

ContextId identify(CUcontext context);

/// The pool that Ricci allocates from. It keeps what is freed, so that a warm allocation maps no memory.
CUmemoryPool memory_pool(int device);

/// Makes a context current, and afterwards leaves the thread as it found it.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  bool pushed_;
};

/// A capture under way forbids some calls, such as allocating pinned memory, lest the graph be expected to repeat them.
/// This lets the thread make them, for setting up what lasts as long as the context.
class SetUpScope {
 public:
  SetUpScope();
  SetUpScope(const SetUpScope&) = delete;
  SetUpScope& operator=(const SetUpScope&) = delete;
  ~SetUpScope();

 private:
  CUstreamCaptureMode other_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// A stream with its context, which the handle of a default stream does not tell.
struct Queue {
  CUcontext context = nullptr;
  CUstream stream = nullptr;

  bool operator==(const Queue&) const = default;
};

/// Whether work on the queue, whose context is current, goes into a graph instead of running.
bool is_capturing(Queue queue);

}  // namespace ricci::cuda
