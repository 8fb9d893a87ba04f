#include <mutex>
#include <set>

#include "compiler/support/busy.hpp"
#include "runtime/base/bounded_map.hpp"
#include "runtime/base/statistics.hpp"
#include "runtime/blocks/operand.hpp"
#include "runtime/blocks/plan.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::runtime {
namespace {

using SharedPlan = std::shared_ptr<const BlockPlan>;

/// The plans that were used last, up to a number of bytes.
class KnownBlockPlans {
 public:
  SharedPlan find(std::string_view key) {
    const Busy busy;
    const std::scoped_lock lock(mutex_);
    const SharedPlan* known = plans_.find(key);
    return known != nullptr ? *known : nullptr;
  }

  void add(std::string key, const SharedPlan& plan) {
    const Busy busy;
    const std::scoped_lock lock(mutex_);
    if (plans_.find(key) != nullptr) return;
    while (bytes_ > 0 && bytes_ + bytes_of(*plan) > most_bytes) bytes_ -= bytes_of(*plans_.take_oldest());
    bytes_ += bytes_of(*plan);
    plans_.put(std::move(key), plan);
  }

  /// A graph may read its table at any later time.
  void keep_for_good(const SharedPlan& plan) {
    const Busy busy;
    const std::scoped_lock lock(mutex_);
    captured_.insert(plan);
  }

 private:
  static constexpr std::size_t most_bytes = 256 << 20;

  static std::size_t bytes_of(const BlockPlan& plan) {
    constexpr std::size_t overhead = 4096;
    const std::size_t numbers = plan.result ? plan.result->block_count() * (plan.result->rank() + 2) : 0;
    return overhead + plan.runner.bytes + numbers * sizeof(char32_t);
  }

  std::mutex mutex_;
  BoundedMap<SharedPlan, SIZE_MAX> plans_;
  std::size_t bytes_ = 0;
  std::set<SharedPlan> captured_;
};

Key key_of(const BlockProblem& problem) {
  const Options& options = problem.options;
  const Tensor& first = anchor_of(problem.operands.front());
  const Device device = first.device();
  Key key;
  key.add_expression(problem.expression).add(first.dtype()).add(device.kind()).add(device.index());
  key.add(calls_of(device).context_number(device.index())).add_optional(options.memory_limit);
  key.add_ordering(options.search, options.order ? &*options.order : nullptr).add(problem.operands.size());
  for (const BlockOperand& operand : problem.operands) describe(key, operand);
  if (problem.output != nullptr) describe(key, *problem.output);
  return key;
}

}  // namespace

std::shared_ptr<const BlockPlan> find_plan(const BlockProblem& problem) {
  static auto& known = *new KnownBlockPlans;  // Outlives the user's static objects.
  const Key key = key_of(problem);
  SharedPlan plan = known.find(key.bytes());
  if (plan) {
    ++counters().memory_hits;
  } else {
    plan = std::make_shared<const BlockPlan>(make_plan(problem));
    known.add(key.take(), plan);
  }
  const Device device = anchor_of(problem.operands.front()).device();
  if (calls_of(device).is_capturing(device.index(), problem.options.stream)) known.keep_for_good(plan);
  return plan;
}

}  // namespace ricci::runtime
