#include "runtime/cache/plans.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "runtime/cache/bounded_map.hpp"
#include "runtime/cache/recipes.hpp"
#include "runtime/cache/statistics.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/report/announce.hpp"

namespace ricci::runtime {
namespace {

struct Plans {
  std::mutex mutex;
  BoundedMap<std::shared_future<Plan>, most_plans_in_memory> by_key;
};

Plans& plans() {
  static auto& instance = *new Plans;  // Never destroyed: at exit the back ends may have gone first.
  return instance;
}

std::atomic<std::uint64_t> epoch = 0;

Plan fetch_plan(const Problem& problem) {
  const auto start = std::chrono::steady_clock::now();
  auto [recipe, origin] = find_recipe(problem);
  Plan plan = make_plan(std::move(recipe));
  announce(problem, plan, origin, std::chrono::steady_clock::now() - start);
  record(problem);
  return plan;
}

}  // namespace

Plan find_plan(const Problem& problem) {
  const std::string key = key_of(problem);
  std::unique_lock lock(plans().mutex);
  if (const std::shared_future<Plan>* found = plans().by_key.find(key)) {
    const std::shared_future<Plan> plan = *found;
    lock.unlock();
    ++counters().memory_hits;
    return plan.get();
  }

  std::promise<Plan> promise;
  plans().by_key.put(key, promise.get_future());
  lock.unlock();
  try {
    Plan plan = fetch_plan(problem);
    promise.set_value(plan);
    return plan;
  } catch (...) {
    promise.set_exception(std::current_exception());
    lock.lock();
    plans().by_key.erase(key);  // A failure is not remembered.
    throw;
  }
}

void forget_plans() {
  const std::scoped_lock lock(plans().mutex);
  plans().by_key.clear();
  ++epoch;
}

std::uint64_t plan_epoch() { return epoch; }

}  // namespace ricci::runtime
