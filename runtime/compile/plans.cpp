#include "runtime/compile/plans.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>

#include "compiler/support/busy.hpp"
#include "compiler/support/float_mode.hpp"
#include "compiler/support/interrupt.hpp"
#include "compiler/support/parallel.hpp"
#include "compiler/support/worker.hpp"
#include "ricci/error.hpp"
#include "runtime/base/bounded_map.hpp"
#include "runtime/base/statistics.hpp"
#include "runtime/compile/announce.hpp"
#include "runtime/compile/precompiled.hpp"
#include "runtime/compile/recipes.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/problem/owned_problem.hpp"

namespace ricci::runtime {
namespace {

struct SharedPlan {
  std::shared_future<Plan> plan;
  pid_t maker = getpid();

  /// A forked process lacks the thread that would finish it.
  bool is_orphan() const {
    return plan.wait_for(std::chrono::seconds(0)) != std::future_status::ready && maker != getpid();
  }
};

using Plans = BoundedMap<SharedPlan, most_plans_in_memory>;

void with_plans(const std::function<void(Plans&)>& use) {
  const Busy busy;
  static std::mutex mutex;
  static auto& plans = *new Plans;  // Never destroyed: at exit the back ends may have gone first.
  const std::scoped_lock lock(mutex);
  use(plans);
}

std::atomic<std::uint64_t> epoch = 0;

Plan fetch_plan(const Problem& problem) {
  const auto start = std::chrono::steady_clock::now();
  auto [plan, origin] = obtain_plan(problem);
  announce(problem, plan, origin, std::chrono::steady_clock::now() - start);
  if (problem.is_recorded) record(problem);
  return plan;
}

Plan fetch_on_worker(const Problem& problem) {
  if (problem.tuned_on) {  // Kernels are timed in the calling thread's CUDA context.
    const DefaultFloatMode mode;
    return fetch_plan(problem);
  }
  // The caller's function may not be called once the caller has returned.
  if (problem.search.progress) return on_worker([&] { return fetch_plan(problem); });

  const auto plan = std::make_shared<std::optional<Plan>>();
  Worker([plan, owned = std::make_shared<OwnedProblem>(problem)] {
    *plan = fetch_plan(owned->get());
  }).finish_or_abandon();
  return **plan;
}

/// Nothing if the thread that was making the plan was interrupted.
std::optional<Plan> wait_for_plan(const std::shared_future<Plan>& plan) {
  await(plan);
  try {
    return plan.get();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::interrupted) throw;
    return std::nullopt;
  }
}

}  // namespace

Plan find_plan(const Problem& problem) {
  const std::string key = key_of(problem);
  std::shared_future<Plan> known;
  std::optional<std::promise<Plan>> promise;
  with_plans([&](Plans& plans) {
    if (const SharedPlan* found = plans.find(key); found != nullptr && !found->is_orphan()) {
      known = found->plan;
    } else {
      plans.put(key, {promise.emplace().get_future()});
    }
  });
  if (known.valid()) {
    const std::optional<Plan> plan = wait_for_plan(known);
    if (!plan) return find_plan(problem);
    ++counters().memory_hits;
    return *plan;
  }

  try {
    Plan plan = fetch_on_worker(problem);
    promise->set_value(plan);
    return plan;
  } catch (...) {
    with_plans([&](Plans& plans) { plans.erase(key); });  // A failure is not remembered.
    promise->set_exception(std::current_exception());
    throw;
  }
}

void prepare_plan(const Problem& problem, int busy_threads) {
  // In a forked process, those of the parent never end.
  static std::atomic<pid_t> process = 0;
  static std::atomic<std::size_t> under_way = 0;
  if (process.exchange(getpid()) != getpid()) under_way = 0;
  if (busy_threads + under_way >= count_cores()) return;

  Problem unwatched = problem;
  unwatched.search.progress = nullptr;
  ++under_way;
  Worker([owned = std::make_shared<OwnedProblem>(unwatched)] {
    const std::unique_ptr<std::atomic<std::size_t>, decltype([](auto* count) { --*count; })> counted(&under_way);
    find_plan(owned->get());
  }).abandon();
}

void forget_plans() {
  forget_precompiled();
  with_plans([](Plans& plans) {
    plans.clear();
    ++epoch;
  });
}

std::uint64_t plan_epoch() { return epoch; }

}  // namespace ricci::runtime
