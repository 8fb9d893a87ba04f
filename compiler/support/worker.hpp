// Compiling runs on threads of Ricci's own, so that it does not depend on the caller's stack or floating-point mode,
// and so that the caller is free to notice an interrupt.
#pragma once

#include <pthread.h>

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <type_traits>

namespace ricci {

/// Work on a new thread, which has a large stack and the default floating-point mode, and is `Busy`. If the process can
/// have no more threads, the constructor does the work.
class Worker {
 public:
  explicit Worker(std::function<void()> work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Interrupts the work, and waits for it to end.
  ~Worker();

  /// Passes on what the work throws. Throws without waiting further if the caller is interrupted.
  void finish();

  /// The same, but interrupted work is left to end by itself, which inside LLVM or NVRTC may take seconds. So it must
  /// borrow nothing.
  void finish_or_abandon();

  /// Leaves the work to end by itself, and drops what it throws. It too must borrow nothing.
  void abandon();

  /// Whether this thread is a worker.
  static bool is_this_thread();

 private:
  struct State;

  std::shared_ptr<State> state_;
  std::future<void> end_;
  std::optional<pthread_t> thread_;
};

/// Does `work` on a worker, unless this is one already, and gives its result.
template <class Work>
auto on_worker(const Work& work) {
  if (Worker::is_this_thread()) return work();
  std::packaged_task<std::invoke_result_t<Work>()> task(std::cref(work));
  Worker(std::ref(task)).finish();
  return task.get_future().get();
}

}  // namespace ricci
