#include "compiler/passes/isolate_factors.hpp"

#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/tabulate.hpp"

namespace ricci::compiler {
namespace {

void isolate(ir::Program& program, ir::Definition& definition, ir::Scalar& factor) {
  // An outermost cast stays with the product, so that the temporary has the narrow type of what was rounded.
  ir::Scalar& value = as_call(factor, ir::Function::cast) != nullptr ? arguments_of(factor).front() : factor;
  if (!std::holds_alternative<ir::Loaded>(value.node)) value = tabulate(program, definition, value);
}

}  // namespace

ir::Program isolate_factors(ir::Program program, Products products) {
  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    if (is_among(products, definition)) {
      std::vector<ir::Scalar> factors = factors_of(definition.body);
      for (ir::Scalar& factor : factors) isolate(program, definition, factor);
      definition = with_body(definition, ir::product_of(factors));
    }
    program.definitions.push_back(std::move(definition));
  }
  return program;
}

}  // namespace ricci::compiler
