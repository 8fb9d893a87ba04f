#include "compiler/passes/hoist_invariants.hpp"

#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/tabulate.hpp"
#include "compiler/ir/traversal.hpp"

namespace ricci::compiler {
namespace {

/// Anything cheaper is about as quick to work out as to load.
constexpr double least_hoisted_flops = 8;

/// Looks for the largest such parts. The arguments of a guarded load are addresses, and stay with it.
void hoist(ir::Program& program, ir::Definition& definition, ir::Scalar& scalar, std::size_t all_axes) {
  if (!std::holds_alternative<ir::Call>(scalar.node) || flops(scalar) < least_hoisted_flops) return;
  const std::size_t axes = varying_axes(definition, scalar).size();
  if (axes == all_axes) {
    for (ir::Scalar& argument : arguments_of(scalar)) hoist(program, definition, argument, all_axes);
  } else if (axes > 0) {
    scalar = tabulate(program, definition, scalar);
  }
}

}  // namespace

ir::Program hoist_invariants(ir::Program program) {
  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    ir::Scalar body = definition.body;
    if (!is_marked(body) && !definition.numerics.drops_zeros) {
      hoist(program, definition, body, varying_axes(definition, body).size());
    }
    program.definitions.push_back(with_body(definition, std::move(body)));
  }
  return program;
}

}  // namespace ricci::compiler
