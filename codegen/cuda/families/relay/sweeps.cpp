#include "codegen/cuda/families/relay/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>

#include "compiler/analysis/masks.hpp"

namespace ricci::cuda::relay {
namespace {

/// Puts each reduction in the first sweep that can take it.
class Planner {
 public:
  explicit Planner(Relay& relay) : relay_(relay) {}

  bool add(Reduction reduction) {
    const auto is_read = [&](const Reduction& weighting) { return contains(read_by(reduction), weighting.index); };
    if (std::ranges::any_of(relay_.weightings, is_read)) return false;
    const std::size_t sweep = first_sweep_for(reduction);
    relay_.sweeps.resize(std::max(relay_.sweeps.size(), sweep + 1));
    if (reduction.last) {
      multiplying_ = std::max(multiplying_, sweep);
      relay_.weightings.push_back(std::move(reduction));
    } else {
      sweep_of_[reduction.index] = sweep;
      relay_.sweeps[sweep].riders.push_back(std::move(reduction));
    }
    return true;
  }

  void finish() {
    relay_.sweeps[multiplying_].multiplies = !relay_.weightings.empty();
    for (Reduction& weighting : relay_.weightings) {
      if (weighting.follower && sweep_of_.at(weighting.follower->peak) != multiplying_) weighting.follower.reset();
    }
    for (Sweep& sweep : relay_.sweeps) {
      std::erase_if(sweep.riders, [&](const Reduction& rider) { return rider.index == sweep.peak; });
    }
  }

 private:
  static std::vector<std::size_t> read_by(const Reduction& reduction) {
    return reductions_in(std::span(&reduction.term, 1));
  }

  /// A sum that cannot run beside its peak reads that as it does any finished reduction. A sweep has one peak.
  std::size_t first_sweep_for(Reduction& reduction) {
    const std::optional<std::size_t> peak = reduction.follower ? std::optional(reduction.follower->peak) : std::nullopt;
    std::size_t sweep = 0;
    for (const std::size_t read : read_by(reduction)) {
      if (read != peak && sweep_of_.contains(read)) sweep = std::max(sweep, sweep_of_.at(read) + 1);
    }
    if (!peak) return sweep;
    const std::size_t beside = sweep_of_.at(*peak);
    if (sweep <= beside && reduction.term.type == DType::f32 && relay_.sweeps[beside].peak.value_or(*peak) == *peak) {
      relay_.sweeps[beside].peak = peak;
      return beside;
    }
    reduction.follower.reset();
    return std::max(sweep, beside + 1);
  }

  Relay& relay_;
  std::map<std::size_t, std::size_t> sweep_of_;  ///< For each rider.
  std::size_t multiplying_ = 0;
};

/// A rough `exp` scales its argument for `exp2` anyhow, so one product serves for any literal factor too.
ir::Scalar with_rate_folded(ir::Scalar node) {
  const ir::Call* power = node.type == DType::f32 ? as_call(node, ir::Function::exp) : nullptr;
  const ir::Call* product = power != nullptr ? as_call(power->arguments.front(), ir::Function::multiply) : nullptr;
  const std::optional<double> rate = product != nullptr ? real_of(product->arguments.front()) : std::nullopt;
  if (!rate || std::abs(*rate) > 1) return node;
  const ir::Scalar factor = ir::real_constant(*rate * std::numbers::log2e, DType::f32);
  return ir::call(ir::Function::exp2, {ir::call(ir::Function::multiply, {factor, product->arguments.back()})});
}

Bodies bodies_of(const Relay& relay, const Sweep& sweep, std::span<const ir::Scalar> masks) {
  const ir::Kernel& kernel = relay.nest.kernel();
  std::vector<std::size_t> handed(kernel.reductions.size());
  std::iota(handed.begin(), handed.end(), 0);
  std::vector<ir::Scalar> terms;
  terms.reserve(sweep.riders.size() + relay.weightings.size());
  for (const Reduction& rider : sweep.riders) terms.push_back(rider.term);
  for (const Reduction& weighting : relay.weightings) {
    if (sweep.multiplies) terms.push_back(weighting.term);
  }

  Bodies bodies;
  if (sweep.peak) {
    const ir::Scalar& compared = kernel.reductions[*sweep.peak].body;
    bodies.peak = make_body(kernel, {unmasked(compared, masks)}, handed, Accuracy::rough);
    for (ir::Scalar& term : terms) term = reading_compared(kernel, std::move(term), sweep.compared);
  }
  for (ir::Scalar& term : terms) term = transform(unmasked(std::move(term), masks), with_rate_folded);
  bodies.terms = make_body(kernel, std::move(terms), handed, Accuracy::rough);
  return bodies;
}

}  // namespace

bool plan_sweeps(Relay& relay, const std::vector<Reduction>& reductions) {
  ir::Kernel& kernel = relay.nest.bound.kernel;
  Planner planner(relay);
  std::vector<ir::Term> terms;
  for (const Reduction& reduction : reductions) {
    if (!planner.add(reduction)) return false;
    terms.push_back({reduction.term, kernel.reductions[reduction.index].combiner});
  }
  planner.finish();
  relay.masks = find_masks(kernel, terms, relay.swept);
  for (Sweep& sweep : relay.sweeps) {
    if (sweep.peak) sweep.compared = add_compared(kernel, *sweep.peak);
  }
  for (Sweep& sweep : relay.sweeps) {
    sweep.masked = bodies_of(relay, sweep, {});
    sweep.full = bodies_of(relay, sweep, relay.masks);
  }
  return true;
}

}  // namespace ricci::cuda::relay
