// The driver of CUDA 13.0 may deadlock if a thread ends while its per-thread stream still has work, in a process that
// allocates from a pool.
#pragma once

#include "runtime/cuda/driver/queue.hpp"

namespace ricci::cuda {

/// If the queue is the calling thread's own, the thread will wait for it before it ends.
void finish_before_thread_ends(Queue queue);

}  // namespace ricci::cuda
