#include "compiler/passes/order_contractions.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

double bytes_of(DType type) { return static_cast<double>(size_of(type)); }

/// The type that a factor has in memory.
DType stored_type(const ir::Scalar& factor) {
  const auto* node = std::get_if<ir::Call>(&factor.node);
  return node == nullptr ? factor.type : node->arguments.front().type;
}

order::Network network_of(const ir::Program& program, const ir::Definition& definition,
                          std::span<const ir::Scalar> factors) {
  const DType type = definition.body.type;
  order::Network network{.output = {{}, bytes_of(program.tensors[definition.result].type)},
                         .temporary_element_bytes = bytes_of(type),
                         .multiply_flops = ir::flops(ir::Function::multiply, type),
                         .add_flops = ir::flops(ir::Function::add, type)};
  for (const ir::Axis& axis : definition.axes) network.extents.push_back(static_cast<double>(axis.extent.value));
  for (const ir::Scalar& factor : factors) {
    network.operands.push_back({varying_axes(definition, factor), bytes_of(stored_type(factor))});
  }
  network.output.labels = varying_axes(definition, definition.body);
  std::erase_if(network.output.labels, [&](ir::AxisId axis) { return axis >= definition.rank; });
  return network;
}

/// Appends one definition for each step of the path, given the factors that the path starts from.
void follow(ir::Program& program, ir::Definition& definition, std::vector<ir::Scalar> values, const order::Path& path) {
  const auto product = [&](const order::Step& step) {
    std::vector<ir::Scalar> factors(step.operands.size());
    std::ranges::transform(step.operands, factors.begin(), [&](std::size_t operand) { return values[operand]; });
    return ir::product_of(factors);
  };
  // The last step takes all the axes that are left, among them any that no factor varies along.
  std::vector<bool> is_summed(definition.axes.size());
  for (const order::Step& step : std::span(path).first(path.size() - 1)) {
    values.push_back(extract(program, definition, {step.kept, step.summed, product(step)}, definition.body.type));
    for (const ir::AxisId axis : step.summed) is_summed[axis] = true;
  }
  ir::Part last{output_axes(definition), reduced_axes(definition), product(path.back())};
  std::erase_if(last.reduced, [&](ir::AxisId axis) { return is_summed[axis]; });
  program.definitions.push_back(narrow(definition, last));
}

}  // namespace

std::optional<ir::Program> order_contractions(ir::Program program, Products products, const CostModelFor& costs,
                                              const order::Budget& budget) {
  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    if (!is_among(products, definition)) {
      program.definitions.push_back(std::move(definition));
      continue;
    }
    std::vector<ir::Scalar> factors = factors_of(definition.body);
    const std::optional<order::Path> path =
        order::find_path(network_of(program, definition, factors), costs(definition.body.type), budget);
    if (!path) return std::nullopt;
    follow(program, definition, std::move(factors), *path);
  }
  return program;
}

}  // namespace ricci::compiler
