#include "compiler/passes/products.hpp"

#include <algorithm>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {

bool is_among(Products products, const ir::Definition& definition) {
  if (definition.reduction != ir::Reduction::sum || as_call(definition.body, ir::Function::multiply) == nullptr) {
    return false;
  }
  if (products == Products::all) return true;
  const std::vector<ir::AxisId> axes = varying_axes(definition, definition.body);
  const auto spans = [&](const ir::Scalar& factor) { return varying_axes(definition, factor) == axes; };
  return definition.rank < definition.axes.size() && std::ranges::none_of(factors_of(definition.body), spans);
}

}  // namespace ricci::compiler
