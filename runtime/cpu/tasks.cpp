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

using Clock = std::chrono::steady_clock;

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
  Dealer(const Tasks& tasks, std::int64_t first, int threads)
      : tasks_(tasks), threads_(threads), next_(first), unfinished_(tasks.count - first) {}

  void take_part() noexcept try {
    if (std::this_thread::get_id() == caller_) {
      const Clock::time_point start = Clock::now();
      take_tasks();
      callers_work_ = Clock::now() - start;
      if (can_be_interrupted()) watch_others();
    } else {
      const DefaultFloatMode mode;
      const InterruptScope scope([this] { return has_failed_.load(); });
      take_tasks();
    }
  } catch (...) {
    if (!has_failed_.exchange(true)) failure_ = std::current_exception();
  }

  Clock::duration callers_work() const { return callers_work_; }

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
    const auto start = Clock::now();
    while (unfinished_ > 0 && !has_failed_) {
      if (is_interrupted()) fail_as_interrupted();
      const std::chrono::nanoseconds nap = (Clock::now() - start) / 128;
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
  std::atomic<std::int64_t> next_;
  std::atomic<std::int64_t> unfinished_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  Clock::duration callers_work_{};
};

/// A team waits for all its members, and one may have to wait for a core: other libraries' threads spin on theirs after
/// each call. So for a while after a caller has waited longer than it worked, it starts alone, and calls a team only to
/// work that outlasts such a wait. It takes several such waits in a row: a member that has slept may wake on the
/// caller's own core, and only more work gets it moved.
struct Stall {
  static constexpr int lengths_remembered = 64;
  static constexpr int least_in_a_row = 3;

  Clock::duration length{};
  Clock::time_point end{};
  int in_a_row = 0;

  Clock::duration head_start(Clock::time_point now) const {
    return now - end < lengths_remembered * length ? length : Clock::duration();
  }
};

}  // namespace

void run_tasks(const Tasks& tasks, const Kernels& kernels, int threads) {
  if (tasks.count <= 1 || threads == 1) {
    run_range(tasks, 0, tasks.count);
    return;
  }
  constexpr std::chrono::microseconds least_stall(100);  // Waking a thread may take nearly that long.
  auto& stall = runtime::per_thread<Stall>();
  Clock::time_point now = Clock::now();
  std::int64_t first = 0;
  for (const auto until = now + stall.head_start(now); first < tasks.count && now < until;
       now = Clock::now(), ++first) {
    run_range(tasks, first, first + 1);
  }
  if (first == tasks.count) return;

  Dealer dealer(tasks, first, threads);
  call_on_team(kernels, threads, [&dealer] { dealer.take_part(); });
  const Clock::time_point end = Clock::now();
  const Clock::duration waited = end - now - dealer.callers_work();
  stall.in_a_row = waited > dealer.callers_work() && waited > least_stall ? stall.in_a_row + 1 : 0;
  if (stall.in_a_row == Stall::least_in_a_row) stall = {waited, end};
  dealer.pass_on_failure();
}

}  // namespace ricci::cpu
