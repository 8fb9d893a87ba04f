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

/// A stream with its context, which the handle of a default stream does not tell.
struct Queue {
  CUcontext context = nullptr;
  CUstream stream = nullptr;

  bool operator==(const Queue&) const = default;
};

/// Whether work on the queue, whose context is current, goes into a graph instead of running.
bool is_capturing(Queue queue);

}  // namespace ricci::cuda
