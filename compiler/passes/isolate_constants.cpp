#include "compiler/passes/isolate_constants.hpp"

#include <algorithm>
#include <utility>

#include "compiler/analysis/constant_factor.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"

namespace ricci::compiler {
namespace {

void mark_to_unroll(ir::Definition& definition) {
  definition.numerics.drops_zeros = true;
  definition.numerics.round_factors_to.reset();
}

/// The unrolled terms run at each position of the largest factor that meets the constant. Those that vary along no
/// other axes come first. Returns how many they are.
std::ptrdiff_t gather_partners(const ir::Definition& definition, std::vector<ir::Scalar>& factors,
                               const ir::AxisSet& unrolled) {
  const auto axes_of = [&](const ir::Scalar& factor) { return ir::set_of(varying_axes(definition, factor)); };
  const auto outer_of = [&](const ir::Scalar& factor) { return ir::apart_from(axes_of(factor), unrolled); };
  const auto weight_of = [&](const ir::Scalar& factor) {
    const ir::AxisSet outer = outer_of(factor);
    return ir::meet(axes_of(factor), unrolled) ? positions(definition.axes, std::vector(outer.begin(), outer.end()))
                                               : 0;
  };
  const ir::AxisSet outer = outer_of(std::ranges::max(factors, {}, weight_of));
  const auto is_partner = [&](const ir::Scalar& factor) { return ir::apart_from(outer_of(factor), outer).empty(); };
  return std::ranges::stable_partition(factors, is_partner).begin() - factors.begin();
}

/// Moves the partners to a definition of their own, with the sums over the axes that nothing else has.
ir::Definition split_off(ir::Program& program, ir::Definition definition, std::span<const ir::Scalar> partners,
                         std::vector<ir::Scalar> others) {
  const ir::AxisSet needed = ir::set_of(varying_axes(definition, ir::product_of(others)));
  ir::Part part{.body = ir::product_of(partners)};
  for (const ir::AxisId axis : varying_axes(definition, part.body)) {
    (axis < definition.rank || needed.contains(axis) ? part.kept : part.reduced).push_back(axis);
  }
  others.insert(others.begin(), extract(program, definition, part, part.body.type));
  if (find_constant_factor(program, program.definitions.back())) mark_to_unroll(program.definitions.back());
  std::vector<ir::AxisId> reduced = reduced_axes(definition);
  std::erase_if(reduced, [&](ir::AxisId axis) { return std::ranges::count(part.reduced, axis) > 0; });
  return narrow(definition, {output_axes(definition), reduced, ir::product_of(others)});
}

}  // namespace

ir::Program isolate_constants(ir::Program program, bool may_split) {
  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    while (!is_marked(definition.body) && !definition.numerics.drops_zeros) {
      const std::optional<ir::ConstantFactor> constant = find_constant_factor(program, definition);
      if (!constant) break;
      std::vector<ir::Scalar> factors = factors_of(definition.body);
      const auto others = factors.begin() + gather_partners(definition, factors, constant->axes);
      if (others == factors.end()) {
        mark_to_unroll(definition);
      } else if (may_split) {
        definition = split_off(program, std::move(definition), {factors.begin(), others}, {others, factors.end()});
      } else {
        break;
      }
    }
    program.definitions.push_back(std::move(definition));
  }
  return program;
}

}  // namespace ricci::compiler
