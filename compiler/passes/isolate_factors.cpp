#include "compiler/passes/isolate_factors.hpp"

#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

void isolate(ir::Program& program, ir::Definition& definition, ir::Scalar& factor) {
  // An outermost cast stays with the product, so that the temporary has the narrow type of what was rounded.
  auto* node = std::get_if<ir::Call>(&factor.node);
  ir::Scalar& value = node != nullptr && node->function == ir::Function::cast ? node->arguments.front() : factor;
  if (std::holds_alternative<ir::Call>(value.node)) {
    value = extract(program, definition, {varying_axes(definition, value), {}, value}, value.type);
  }
}

}  // namespace

ir::Program isolate_factors(ir::Program program) {
  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    std::vector<ir::Scalar> factors = factors_of(definition.body);
    if (factors.size() > 1) {
      for (ir::Scalar& factor : factors) isolate(program, definition, factor);
    }
    program.definitions.push_back(
        narrow(definition, {output_axes(definition), reduced_axes(definition), ir::product_of(factors)}));
  }
  return program;
}

}  // namespace ricci::compiler
