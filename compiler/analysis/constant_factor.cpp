#include "compiler/analysis/constant_factor.hpp"

#include <algorithm>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"

namespace ricci::ir {
namespace {

/// Each has a store of its own.
constexpr double most_unrolled_results = 1024;

double density_of(const ConstantFactor& constant) {
  return static_cast<double>(constant.nonzeros().size()) / static_cast<double>(element_count(constant.spec->shape) + 1);
}

const Loaded* bare_load(const Scalar& factor) {
  const Scalar& bare = without_casts(factor);
  const Call* conjugate = as_call(bare, Function::conj);
  return conjugate != nullptr ? bare_load(conjugate->arguments.front()) : std::get_if<Loaded>(&bare.node);
}

bool is_to_unroll(const Reduce& reduction) { return reduction.numerics.drops_zeros; }

}  // namespace

const Spec* known_values(const Tensor& tensor) {
  const Spec* spec = tensor.constant.get();
  const bool is_whole =
      spec != nullptr && tensor.role == Role::input &&
      std::ranges::equal(tensor.shape, spec->shape, {}, {}, [](std::int64_t extent) { return Extent(extent); });
  return is_whole ? spec : nullptr;
}

bool is_constant_operand(const Program& program, std::span<const Load> loads, const Scalar& factor) {
  const Loaded* loaded = bare_load(factor);
  return loaded != nullptr && known_values(program.tensors[loads[loaded->load].tensor]) != nullptr;
}

std::optional<ConstantFactor> find_constant_factor(const Program& program, std::span<const Load> loads,
                                                   const Scalar& term, const AxisSet& reduced) {
  const auto is_plain = [](const Subscript& subscript) { return subscript.terms.empty() || bare_axis(subscript); };
  const auto is_constant = [&](const Load& load) { return known_values(program.tensors[load.tensor]) != nullptr; };
  if (std::ranges::none_of(loads, is_constant)) return std::nullopt;

  const std::vector<Scalar> factors = factors_of(term);
  std::optional<ConstantFactor> best;
  for (std::size_t factor = 0; factor < factors.size(); ++factor) {
    const auto* loaded = bare_load(factors[factor]);
    if (loaded == nullptr) continue;
    const Load& load = loads[loaded->load];
    const ConstantFactor found{factor, load, known_values(program.tensors[load.tensor]), set_of(varying_axes(load))};
    if (found.spec == nullptr || !std::ranges::all_of(load.subscripts, is_plain) || !meet(found.axes, reduced)) {
      continue;
    }
    if (!best || density_of(found) < density_of(*best)) best = found;
  }
  return best;
}

std::optional<ConstantFactor> find_constant_factor(const Program& program, const Definition& definition) {
  if (definition.reduction != Reduction::sum) return std::nullopt;
  std::optional<ConstantFactor> found =
      find_constant_factor(program, definition.loads, term_of(definition.body), set_of(reduced_axes(definition)));
  if (!found) return std::nullopt;
  std::vector<AxisId> kept = output_axes(definition);
  std::erase_if(kept, [&](AxisId axis) { return !found->axes.contains(axis); });
  return positions(definition.axes, kept) <= most_unrolled_results ? found : std::nullopt;
}

bool drops_zeros(const Group& group) { return std::ranges::any_of(group.reductions, is_to_unroll); }

std::optional<std::pair<std::size_t, ConstantFactor>> find_unrolling(const Program& program, const Group& group) {
  if (group.stores.size() != 1 || std::ranges::count_if(group.reductions, is_to_unroll) != 1) return std::nullopt;
  const auto sum = std::ranges::find_if(group.reductions, is_to_unroll);
  std::optional<ConstantFactor> constant = find_constant_factor(program, group.loads, sum->body, set_of(sum->axes));
  if (!constant) return std::nullopt;

  const auto can_surround = [&](const Reduce& other) {
    const std::optional<Traversal> traversal = traversal_of(other.body);
    return &other == &*sum ||
           (traversal && traversal->kind == Traversal::Kind::segment && !meet(set_of(other.axes), constant->axes) &&
            apart_from(set_of(sum->axes), constant->axes).empty());
  };
  if (group.reductions.size() > 2 || !std::ranges::all_of(group.reductions, can_surround)) return std::nullopt;
  return std::pair(sum - group.reductions.begin(), std::move(*constant));
}

}  // namespace ricci::ir
