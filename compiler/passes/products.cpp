#include "compiler/passes/products.hpp"

#include <algorithm>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

double bytes_of(DType type) { return static_cast<double>(size_of(type)); }

/// The type that a factor has in memory.
DType stored_type(const ir::Scalar& factor) {
  const auto* node = std::get_if<ir::Call>(&factor.node);
  return node == nullptr ? factor.type : node->arguments.front().type;
}

}  // namespace

bool is_among(Products products, const ir::Definition& definition) {
  if (definition.reduction != ir::Reduction::sum || definition.numerics.drops_zeros ||
      as_call(definition.body, ir::Function::multiply) == nullptr) {
    return false;
  }
  if (products == Products::all) return true;
  const std::vector<ir::AxisId> axes = varying_axes(definition, definition.body);
  const auto spans = [&](const ir::Scalar& factor) { return varying_axes(definition, factor) == axes; };
  return definition.rank < definition.axes.size() && std::ranges::none_of(factors_of(definition.body), spans);
}

order::Network network_of(const ir::Program& program, const ir::Definition& definition) {
  const DType type = definition.body.type;
  order::Network network{.output = {{}, bytes_of(program.tensors[definition.result].type)},
                         .temporary_element_bytes = bytes_of(type),
                         .multiply_flops = ir::flops(ir::Function::multiply, type),
                         .add_flops = ir::flops(ir::Function::add, type)};
  for (const ir::Axis& axis : definition.axes) network.extents.push_back(static_cast<double>(axis.extent.value));
  for (const ir::Scalar& factor : factors_of(definition.body)) {
    network.operands.push_back({varying_axes(definition, factor), bytes_of(stored_type(factor))});
  }
  network.output.labels = varying_axes(definition, definition.body);
  std::erase_if(network.output.labels, [&](ir::AxisId axis) { return axis >= definition.rank; });
  return network;
}

}  // namespace ricci::compiler
