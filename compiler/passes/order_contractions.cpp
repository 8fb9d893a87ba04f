#include "compiler/passes/order_contractions.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

ir::Scalar product_in(const order::Step& step, const std::vector<ir::Scalar>& values) {
  std::vector<ir::Scalar> factors(step.operands.size());
  std::ranges::transform(step.operands, factors.begin(), [&](std::size_t operand) { return values[operand]; });
  return ir::product_of(factors);
}

/// Appends a definition for each step, and returns the factors and then the steps' results. The axes that the steps sum
/// are left with an extent of 1.
std::vector<ir::Scalar> extract_steps(ir::Program& program, ir::Definition& definition,
                                      std::span<const order::Step> steps) {
  std::vector<ir::Scalar> values = factors_of(definition.body);
  for (const order::Step& step : steps) {
    values.push_back(
        extract(program, definition, {step.kept, step.summed, product_in(step, values)}, definition.body.type));
    for (const ir::AxisId axis : step.summed) definition.axes[axis].extent = 1;
  }
  return values;
}

/// Appends the steps that no slice changes, and then the product of what they leave. Returns the order of that.
ProductOrder follow_until_slices(ir::Program& program, ir::Definition definition, ProductOrder order) {
  const std::vector<bool> varies =
      order::varying_values(network_of(program, definition), order.thicknesses, order.path);
  const auto first = order.path.end() - std::count(varies.end() - std::ssize(order.path), varies.end(), true);
  const std::vector<ir::Scalar> values = extract_steps(program, definition, {order.path.begin(), first});
  order.path.erase(order.path.begin(), first);

  // Each step takes one value more than it leaves, but for the steps of one operand.
  std::size_t count = 1;
  for (const order::Step& step : order.path) count += step.operands.size() - 1;
  std::vector<ir::Scalar> factors;
  for (order::Step& step : order.path) {
    for (std::size_t& operand : step.operands) {
      if (operand < values.size()) factors.push_back(values[operand]);
      operand = operand < values.size() ? factors.size() - 1 : operand - values.size() + count;
    }
  }
  program.definitions.push_back(with_body(definition, ir::product_of(factors)));
  return order;
}

}  // namespace

void follow_path(ir::Program& program, ir::Definition definition, const order::Path& path) {
  const std::vector<ir::Scalar> values = extract_steps(program, definition, std::span(path).first(path.size() - 1));
  // The last step takes all the axes that are left, among them any that no factor varies along.
  ir::Part last{output_axes(definition), reduced_axes(definition), product_in(path.back(), values)};
  std::erase_if(last.reduced, [&](ir::AxisId axis) { return definition.axes[axis].extent == ir::Extent{1}; });
  program.definitions.push_back(narrow(definition, last));
}

OrderedProgram order_contractions(ir::Program program, Products products, std::span<const ProductOrder> orders) {
  std::vector<SlicedProduct> sliced;
  auto next = orders.begin();
  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    if (!is_among(products, definition)) {
      program.definitions.push_back(std::move(definition));
    } else if (const ProductOrder& order = *next++; order.thicknesses.empty()) {
      follow_path(program, std::move(definition), order.path);
    } else {
      ProductOrder rest = follow_until_slices(program, std::move(definition), order);
      sliced.push_back({program.definitions.size() - 1, std::move(rest)});
    }
  }
  return {std::move(program), std::move(sliced)};
}

}  // namespace ricci::compiler
