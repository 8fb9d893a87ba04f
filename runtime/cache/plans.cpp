#include "runtime/cache/plans.hpp"

#include <future>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "runtime/cache/disk.hpp"
#include "runtime/cache/identity.hpp"
#include "runtime/cache/key.hpp"
#include "runtime/cache/serialize.hpp"
#include "runtime/cache/statistics.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/cuda/backend.hpp"
#include "runtime/plan/build.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/plan/tune.hpp"

namespace ricci::runtime {
namespace {

/// A plan that was made with at least this much room, and that fits, is the one that this limit would give.
bool serves(const Recipe& recipe, const Problem& problem) {
  return recipe.builder == builder_identity(problem.target) && recipe.memory_limit >= problem.memory_limit &&
         recipe.workspace_bytes <= problem.memory_limit;
}

Recipe find_recipe(const Problem& problem) {
  const std::string machine = problem.target == cpu_target ? cpu::load_module().identity() : cuda::binary_format();
  const std::string key = Key().add_list(machine).add_list(portable_key_of(problem)).take();
  if (const std::optional<std::string> stored = read_entry(EntryKind::plan, key)) {
    if (std::optional<Recipe> recipe = deserialize(*stored); recipe && serves(*recipe, problem)) {
      ++counters().disk_hits;
      return std::move(*recipe);
    }
  }
  Recipe recipe = problem.tuned_on ? tune_recipe(problem, *problem.tuned_on) : build_recipe(problem, cuda::generate);
  write_entry(EntryKind::plan, key, serialize(recipe));
  return recipe;
}

class MemoryCache {
 public:
  Plan find(const Problem& problem) {
    const std::string key = key_of(problem);
    std::shared_future<Plan> plan = look_up(key);
    if (!plan.valid()) plan = insert(key, problem);
    return plan.get();
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    plans_.clear();
  }

 private:
  std::shared_future<Plan> look_up(const std::string& key) {
    const std::shared_lock lock(mutex_);
    const auto found = plans_.find(key);
    if (found == plans_.end()) return {};
    ++counters().memory_hits;
    return found->second;
  }

  /// Makes the plan, outside the lock, unless another thread has begun to. A failure is not remembered.
  std::shared_future<Plan> insert(const std::string& key, const Problem& problem) {
    std::promise<Plan> promise;
    std::unique_lock lock(mutex_);
    const auto [place, is_new] = plans_.try_emplace(key, promise.get_future());
    std::shared_future<Plan> plan = place->second;
    if (!is_new) return plan;
    lock.unlock();
    try {
      promise.set_value(make_plan(find_recipe(problem)));
    } catch (...) {
      promise.set_exception(std::current_exception());
      lock.lock();
      plans_.erase(key);
    }
    return plan;
  }

  std::shared_mutex mutex_;
  std::unordered_map<std::string, std::shared_future<Plan>> plans_;
};

MemoryCache& memory_cache() {
  static auto& cache = *new MemoryCache;  // Never destroyed: at exit the back ends may have gone first.
  return cache;
}

}  // namespace

Plan find_plan(const Problem& problem) { return memory_cache().find(problem); }

void forget_plans() { memory_cache().clear(); }

}  // namespace ricci::runtime
