#include "codegen/cuda/families/relay/parts.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/cuda/families/relay/sweeps.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::relay {
namespace {

// Each takes registers for every row of a thread.
constexpr std::size_t most_products = 2;
constexpr std::size_t most_riders = 4;

/// Weights of at most 1 are scaled by this on their way to f16, so that none underflows while it could still count.
constexpr double f16_scale = 0x1p15;

/// What a factor is widened from, if that is a 16-bit float.
const ir::Scalar* narrow_value(const ir::Scalar& factor) {
  const ir::Call* cast = as_call(factor, ir::Function::cast);
  if (cast == nullptr || factor.type != DType::f32) return nullptr;
  const ir::Scalar& value = cast->arguments.front();
  return ir::is_half_float(value.type) ? &value : nullptr;
}

std::optional<Factor> as_factor(const Nest& nest, const ir::Scalar& factor) {
  const ir::Scalar* value = narrow_value(factor);
  if (value == nullptr || reads_reduction(factor)) return std::nullopt;
  const auto* loaded = std::get_if<ir::Loaded>(&value->node);
  return Factor{*value, loaded != nullptr ? std::optional(nest.loads[loaded->load]) : std::nullopt};
}

std::optional<Score> as_score(const Relay& relay, std::size_t index) {
  const ir::Kernel& kernel = relay.nest.kernel();
  const std::vector<ir::Scalar> factors =
      fused_factors(kernel.reductions[index].combiner, kernel.reductions[index].body);
  if (factors.empty()) return std::nullopt;
  std::optional<Factor> left = as_factor(relay.nest, factors.front());
  std::optional<Factor> right = as_factor(relay.nest, factors.back());
  if (!left || !right || left->value.type != right->value.type) return std::nullopt;
  if (!among(relay.swept, varying_axes(kernel, left->value)).empty()) std::swap(left, right);
  const Axes& k = kernel.reductions[index].axes;
  return Score{index, *left, *right, right->operand ? ordered_as(*right->operand, k) : k};
}

/// Makes a weighting of a sum of products, if one factor is read from memory, and the other has its type or may be
/// rounded to it. The kernel does that rounding as it packs two weights into a word.
void find_weight(Relay& relay, Reduction& reduction, const Axes& scored) {
  const ir::Reduce& sum = relay.nest.kernel().reductions[reduction.index];
  std::vector<ir::Scalar> factors = fused_factors(sum.combiner, sum.body);
  if (factors.empty()) return;
  if (reads_reduction(factors.back())) std::swap(factors.front(), factors.back());
  const std::optional<Factor> last = as_factor(relay.nest, factors.back());
  if (!last || without(varying_axes(relay.nest.kernel(), last->value), scored).empty()) return;

  ir::Scalar weight = factors.front();
  const ir::Scalar* narrow = narrow_value(weight);
  const bool is_narrow = narrow != nullptr && narrow->type == last->value.type;
  const ir::Call* rounding = is_narrow ? as_call(*narrow, ir::Function::cast) : nullptr;
  if (rounding != nullptr && rounding->arguments.front().type == DType::f32) {
    weight = ir::Scalar(rounding->arguments[0]);
  }
  const bool may_scale = last->value.type == DType::f16 && sum.numerics.round_factors_to == DType::f16;
  if (may_scale && reduction.follower && ir::is_exponential(weight)) {
    weight = ir::call(ir::Function::multiply, {weight, ir::real_constant(f16_scale, DType::f32)});
    scale_readers(relay.nest.bound.kernel, reduction.index, ir::real_constant(1 / f16_scale, DType::f32));
  } else if (!is_narrow) {
    if (!may_scale) return;
    reduction.is_scaled = true;
  }
  reduction.term = std::move(weight);
  reduction.last = last;
}

/// An axis that fills whole steps goes first, if the fastest in memory does not, so that each step is a box.
Axes in_sweep_order(const Nest& nest, const Axes& axes) {
  Axes order = ordered_as(largest_input(nest), axes);
  const auto filling =
      std::ranges::find_if(order, [&](ir::AxisId axis) { return nest.extents[axis] % most_lines == 0; });
  if (filling != order.end()) std::rotate(order.begin(), filling, filling + 1);
  return order;
}

/// Gives the reductions along the swept axes.
std::optional<std::vector<Reduction>> find_reductions(Relay& relay) {
  ir::Kernel& kernel = relay.nest.bound.kernel;
  const auto later = std::ranges::find_if(kernel.reductions, ir::reads_reduction, &ir::Reduce::body);
  if (later == kernel.reductions.end()) return std::nullopt;
  relay.swept = in_sweep_order(relay.nest, later->axes);
  const std::map<std::size_t, ir::Follower> followers = follow_peaks(kernel);

  std::vector<Reduction> reductions;
  Axes scored = relay.swept;
  for (std::size_t index = 0; index < kernel.reductions.size(); ++index) {
    if (std::ranges::is_permutation(kernel.reductions[index].axes, relay.swept)) {
      reductions.push_back({index, kernel.reductions[index].body});
      if (followers.contains(index)) reductions.back().follower = followers.at(index);
    } else if (const std::optional<Score> score = as_score(relay, index)) {
      relay.scores.push_back(*score);
      scored = joined(scored, varying_axes(kernel, result_of(kernel, index)));
    } else {
      return std::nullopt;
    }
  }
  for (Reduction& reduction : reductions) find_weight(relay, reduction, scored);
  return relay.scores.empty() ? std::nullopt : std::optional(reductions);
}

/// An axis that fills tiles by itself is all of M, so that a tile is a box whatever the layout.
void narrow_rows(Relay& relay) {
  const PerAxis& extents = relay.nest.extents;
  const ir::AxisId longest = std::ranges::max(relay.m, {}, [&](ir::AxisId axis) { return extents[axis]; });
  if (10 * round_up(extents[longest], most_lines) > 11 * extents[longest]) return;
  relay.batch = joined(without(relay.m, {longest}), relay.batch);
  relay.m = {longest};
}

bool find_groups(Relay& relay, const std::vector<Reduction>& reductions, const Axes& parts) {
  const ir::Kernel& kernel = relay.nest.kernel();
  const Axes parallel = without(relay.nest.parallel, parts);
  Axes weighted;
  Axes streamed;
  for (const Score& score : relay.scores) {
    if (!among(relay.swept, varying_axes(kernel, score.left.value)).empty()) return false;
    if (!among(score.k, joined(parallel, relay.swept)).empty()) return false;
    streamed = joined(streamed, varying_axes(kernel, score.right.value));
  }
  for (const Reduction& reduction : reductions) {
    weighted = joined(weighted, varying_axes(kernel, reduction.term));
    if (reduction.last) streamed = joined(streamed, varying_axes(kernel, reduction.last->value));
  }
  relay.n = without(parallel, weighted);
  relay.batch = among(without(parallel, relay.n), streamed);
  relay.m = without(parallel, joined(relay.n, relay.batch));
  const bool multiplies = std::ranges::any_of(reductions, [](const Reduction& each) { return each.last.has_value(); });
  const auto lacks_columns = [&](const Reduction& each) {
    return each.last && !without(relay.n, varying_axes(kernel, each.last->value)).empty();
  };
  if (std::ranges::any_of(reductions, lacks_columns)) return false;
  if (relay.m.empty() || relay.n.empty() == multiplies || !among(relay.swept, parallel).empty()) return false;
  narrow_rows(relay);
  relay.batch = joined(relay.batch, parts);
  return true;
}

}  // namespace

std::variant<Relay, std::string> as_relay(const Nest& nest, std::optional<ir::AxisId> parts) {
  Relay relay{.nest = nest};
  const std::optional<std::vector<Reduction>> reductions = find_reductions(relay);
  if (!reductions) return "it needs products of 16-bit floats, and reductions along the same axes that read them";
  if (!find_groups(relay, *reductions, parts ? Axes{*parts} : Axes{})) {
    return "its later reductions do not run along the columns of its first products";
  }
  if (!plan_sweeps(relay, *reductions)) return "one of its sums reads a later product";
  if (std::max(relay.scores.size(), relay.weightings.size()) > most_products ||
      reductions->size() - relay.weightings.size() > most_riders) {
    return "it takes up to 2 first products, 2 later ones and 4 other reductions";
  }
  std::vector<ir::Scalar> results;
  for (const ir::Store& store : relay.nest.kernel().stores) results.push_back(store.value);
  relay.epilogue =
      make_body(relay.nest.kernel(), std::move(results), relay.sweeps.front().masked.terms.reductions, Accuracy::rough);
  const auto is_read = [&](const Score& score) { return contains(reductions_in(relay.epilogue.values), score.index); };
  if (std::ranges::any_of(relay.scores, is_read)) return "its results read a first product itself";
  return relay;
}

}  // namespace ricci::cuda::relay
