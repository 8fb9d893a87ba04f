#include "runtime/cuda/driver/thread_end.hpp"

#include <algorithm>
#include <exception>
#include <vector>

#include "runtime/cuda/driver/waits.hpp"

namespace ricci::cuda {
namespace {

/// The user's own thread-local objects may free tensors after that.
thread_local bool has_thread_ended = false;

void finish_if_running(Queue queue) noexcept {
  try {
    if (!is_alive(queue.context) || !is_running(queue)) return;
    const ContextScope scope(queue.context.handle);
    const RelaxedScope relaxed;
    wait_for(queue);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The context has failed, or the driver has shut down or is the parent process's. No work is left.
  }
}

/// A thread has one in each context. C++ destroys this before the driver hears that the thread ends.
class OwnQueues {
 public:
  OwnQueues() = default;
  OwnQueues(const OwnQueues&) = delete;
  OwnQueues& operator=(const OwnQueues&) = delete;
  ~OwnQueues() {
    has_thread_ended = true;
    for (const Queue queue : queues_) finish_if_running(queue);
  }

  void add(Queue queue) {
    if (std::ranges::find(queues_, queue) == queues_.end()) queues_.push_back(queue);
  }

 private:
  std::vector<Queue> queues_;
};

}  // namespace

void finish_before_thread_ends(Queue queue) {
  if (queue.thread == 0) return;
  if (has_thread_ended) {
    finish_if_running(queue);
    return;
  }
  thread_local OwnQueues queues;
  queues.add(queue);
}

}  // namespace ricci::cuda
