#include "compiler/support/worker.hpp"

#include <atomic>
#include <utility>

#include "compiler/support/busy.hpp"
#include "compiler/support/float_mode.hpp"
#include "compiler/support/interrupt.hpp"

namespace ricci {
namespace {

/// Twice the usual one of a main thread. Only the pages that are used take memory.
constexpr std::size_t worker_stack_bytes = 16 << 20;

thread_local bool is_thread_worker = false;

}  // namespace

struct Worker::State {
  std::packaged_task<void()> work;
  std::atomic<bool> is_cancelled = false;

  void run() {
    const Busy busy;
    const DefaultFloatMode mode;
    const InterruptScope scope([this] { return is_cancelled.load(); });
    const bool was_worker = std::exchange(is_thread_worker, true);
    work();
    is_thread_worker = was_worker;
  }
};

Worker::Worker(std::function<void()> work) : state_(std::make_shared<State>()) {
  state_->work = std::packaged_task<void()>(std::move(work));
  end_ = state_->work.get_future();

  using Share = std::shared_ptr<State>;
  const auto start = [](void* share) -> void* {
    const std::unique_ptr<Share> owned(static_cast<Share*>(share));
    (*owned)->run();
    return nullptr;
  };
  auto* share = new Share(state_);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, worker_stack_bytes);
  if (pthread_create(&thread_.emplace(), &attributes, start, share) != 0) thread_.reset();
  pthread_attr_destroy(&attributes);
  if (!thread_) start(share);
}

Worker::~Worker() {
  state_->is_cancelled = true;
  const Idle idle;
  if (thread_) pthread_join(*thread_, nullptr);
}

void Worker::finish() {
  await(end_);
  end_.get();
}

void Worker::finish_or_abandon() {
  try {
    await(end_);
  } catch (...) {
    pthread_detach(*std::exchange(thread_, std::nullopt));
    throw;
  }
  end_.get();
}

void Worker::abandon() {
  if (thread_) pthread_detach(*std::exchange(thread_, std::nullopt));
  state_ = std::make_shared<State>();  // So that the destructor interrupts nothing.
}

bool Worker::is_this_thread() { return is_thread_worker; }

}  // namespace ricci
