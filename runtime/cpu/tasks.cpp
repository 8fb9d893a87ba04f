#include "runtime/cpu/tasks.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <optional>
#include <thread>

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/float_mode.hpp"
#include "compiler/support/interrupt.hpp"
#include "runtime/base/per_thread.hpp"
#include "runtime/cpu/borrowed_block.hpp"
#include "runtime/cpu/team.hpp"

namespace ricci::cpu {
namespace {

struct LocalMemory : KeptBlock {};

/// Small pages would fall on the L2 cache's sets unevenly, so more than this takes a huge one.
constexpr std::int64_t most_bytes_on_small_pages = 128 << 10;

void run_range(const Tasks& tasks, std::int64_t first, std::int64_t end) {
  std::optional<BorrowedBlock> block;
  void* local = nullptr;
  if (const std::int64_t bytes = tasks.local_bytes; bytes > 0) {
    block.emplace(runtime::per_thread<LocalMemory>());
    local = block->at_least(bytes > most_bytes_on_small_pages ? round_up(bytes, huge_page_bytes) : bytes);
    if (local == nullptr) fail(ErrorKind::memory, "the CPU has too little free memory for {} bytes", bytes);
  }
  for (std::int64_t task = first; task < end; ++task) {
    tasks.entry(tasks.arguments, task, local);
    if (is_interrupted()) fail_as_interrupted();
  }
}

/// Deals tasks out to the threads that come, in ever shorter runs. The first failure stops them all.
class Dealer {
 public:
  Dealer(const Tasks& tasks, int threads) : tasks_(tasks), threads_(threads), unfinished_(tasks.count) {}

  void take_part() noexcept try {
    if (std::this_thread::get_id() == caller_) {
      take_tasks();
      if (can_be_interrupted()) watch_others();
    } else {
      const DefaultFloatMode mode;
      const InterruptScope scope([this] { return has_failed_.load(); });
      take_tasks();
    }
  } catch (...) {
    if (!has_failed_.exchange(true)) failure_ = std::current_exception();
  }

  void pass_on_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void take_tasks() {
    for (std::int64_t first = next_; first < tasks_.count && !has_failed_;) {
      const std::int64_t end = first + divide_up(tasks_.count - first, threads_);
      if (!next_.compare_exchange_weak(first, end)) continue;
      run_range(tasks_, first, end);
      unfinished_ -= end - first;
      first = next_;
    }
  }

  /// Only the caller can learn of an interrupt, and it could not in OpenMP's barrier. It sleeps only once that adds
  /// little to the time that it has waited.
  void watch_others() const {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    while (unfinished_ > 0 && !has_failed_) {
      if (is_interrupted()) fail_as_interrupted();
      const std::chrono::nanoseconds nap = (std::chrono::steady_clock::now() - start) / 128;
      if (nap < 50us) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(nap, 10ms));
      }
    }
  }

  const Tasks& tasks_;
  std::int64_t threads_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<std::int64_t> next_ = 0;
  std::atomic<std::int64_t> unfinished_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_alone(const Tasks& tasks) { run_range(tasks, 0, tasks.count); }

void run_in_team(const Tasks& tasks, const Kernels& kernels, int threads) {
  Dealer dealer(tasks, threads);
  call_on_team(kernels, threads, [&dealer] { dealer.take_part(); });
  dealer.pass_on_failure();
}

}  // namespace ricci::cpu
