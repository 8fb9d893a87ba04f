#include "codegen/cuda/families/relay/parts.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>
#include "compiler/analysis/contraction.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cuda::relay {
namespace {

/// Each takes registers for every row of a thread.
constexpr std::size_t most_reductions = 4;

/// What a factor is widened from, if that is a 16-bit float.
const ir::Scalar* narrow_value(const ir::Scalar& factor) {
  const ir::Call* cast = as_call(factor, ir::Function::cast);
  if (cast == nullptr || factor.type != DType::f32) return nullptr;
  const ir::Scalar& value = cast->arguments.front();
  return ir::is_half_float(value.type) ? &value : nullptr;
}

const Operand* narrow_operand(const Nest& nest, const ir::Scalar& factor) {
  const ir::Scalar* value = narrow_value(factor);
  const auto* loaded = value == nullptr ? nullptr : std::get_if<ir::Loaded>(&value->node);
  return loaded == nullptr ? nullptr : &nest.loads[loaded->load];
}

/// The factors of a sum of products of one 16-bit type, with a load last; none for any other reduction.
std::vector<ir::Scalar> narrow_factors(const Nest& nest, const ir::Dag& dag, std::size_t index) {
  const std::optional<ir::Contraction> product = as_bilinear(dag, index);
  if (!product || product->a.narrow_type != product->b.narrow_type) return {};
  std::vector<ir::Scalar> factors = {to_scalar(dag, product->a.node), to_scalar(dag, product->b.node)};
  if (narrow_operand(nest, factors[1]) == nullptr) std::swap(factors[0], factors[1]);
  return narrow_operand(nest, factors[1]) != nullptr ? factors : std::vector<ir::Scalar>{};
}

/// The factor without its rounding, which the kernel does as it packs two of them into a word.
ir::Scalar unrounded(const ir::Scalar& factor) {
  const ir::Call* rounding = as_call(*narrow_value(factor), ir::Function::cast);
  return rounding != nullptr && rounding->arguments.front().type == DType::f32 ? rounding->arguments.front() : factor;
}

std::vector<std::size_t> every_reduction(const ir::Kernel& kernel) {
  std::vector<std::size_t> indices(kernel.reductions.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// Finds the two products, and gives them their operands.
bool find_products(Relay& relay) {
  const Nest& nest = *relay.nest;
  const ir::Kernel& kernel = nest.kernel();
  const ir::Dag dag = dag_of(kernel);
  for (const std::size_t index : std::views::keys(dag.totals)) {
    const std::vector<ir::Scalar> factors = narrow_factors(nest, dag, index);
    if (factors.empty()) continue;
    if (const Operand* first = narrow_operand(nest, factors[0]); first != nullptr && relay.left == nullptr) {
      relay.scores = index;
      relay.left = first;
      relay.right = narrow_operand(nest, factors[1]);
    } else if (first == nullptr) {
      relay.weighting = {index, make_body(kernel, {unrounded(factors[0])}, every_reduction(kernel))};
      relay.last = narrow_operand(nest, factors[1]);
    }
  }
  return relay.left != nullptr && relay.last != nullptr;
}

/// Makes a reduction of each other reduction, and gives all their sweeps.
bool find_reductions(Relay& relay) {
  const ir::Kernel& kernel = relay.nest->kernel();
  std::vector<std::size_t> ready(kernel.reductions.size());  // The first sweep that can read each reduction.
  for (std::size_t index = 0; index < kernel.reductions.size(); ++index) {
    if (index == relay.scores) continue;
    const std::vector<std::size_t> read = reductions_in(std::span(&kernel.reductions[index].body, 1));
    if (!std::ranges::is_permutation(kernel.reductions[index].axes, relay.swept) ||
        contains(read, relay.weighting.index)) {
      return false;
    }
    if (index != relay.weighting.index) {
      relay.reductions.push_back({index, terms_of(kernel, {index}, every_reduction(kernel))});
    }
    Reduction& reduction = index == relay.weighting.index ? relay.weighting : relay.reductions.back();
    for (const std::size_t earlier : read) reduction.sweep = std::max(reduction.sweep, ready[earlier]);
    ready[index] = reduction.sweep + 1;
  }
  relay.sweeps = std::ranges::max(ready);
  return relay.reductions.size() <= most_reductions;
}

bool find_groups(Relay& relay) {
  const Nest& nest = *relay.nest;
  if (!among(relay.swept, relay.left->order).empty()) std::swap(relay.left, relay.right);
  Axes weighted = joined(joined(relay.left->order, relay.right->order),
                         varying_axes(nest.kernel(), relay.weighting.body.values.front()));
  for (const Reduction& reduction : relay.reductions) {
    weighted = joined(weighted, varying_axes(nest.kernel(), reduction.body.values.front()));
  }
  relay.k = ordered_as(*relay.right, nest.kernel().reductions[relay.scores].axes);
  relay.n = without(nest.parallel, weighted);
  relay.batch = among(without(nest.parallel, relay.n), joined(relay.right->order, relay.last->order));
  relay.m = without(nest.parallel, joined(relay.n, relay.batch));

  const Axes outer = joined(nest.parallel, relay.swept);
  return !relay.m.empty() && !relay.n.empty() && among(relay.swept, relay.left->order).empty() &&
         among(relay.swept, nest.parallel).empty() && among(relay.k, outer).empty();
}

}  // namespace

std::variant<Relay, std::string> as_relay(const Nest& nest) {
  Relay relay{.nest = &nest};
  if (nest.outputs.size() != 1 || !find_products(relay)) {
    return "it needs one output, and a product of 16-bit floats that reads another";
  }
  const ir::Kernel& kernel = nest.kernel();
  relay.swept = ordered_as(largest_input(nest), kernel.reductions[relay.weighting.index].axes);
  if (!find_reductions(relay)) return "it takes up to 4 other sums, along the axes of the second product's";
  if (!find_groups(relay)) return "the second product does not sum the columns of the first";
  relay.epilogue = make_body(kernel, {kernel.stores.front().value}, every_reduction(kernel));
  if (contains(reductions_in(relay.epilogue.values), relay.scores)) return "its results read the first product itself";
  return relay;
}

}  // namespace ricci::cuda::relay
