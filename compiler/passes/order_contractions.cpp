#include "compiler/passes/order_contractions.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/passes/fuse.hpp"
#include "compiler/support/parallel.hpp"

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

/// The best order for separate kernels saves traffic at the cost of arithmetic, and a chain wants the opposite. So
/// that order and a few of the other kind are each priced with the chains that fusion makes of them.
order::Path choose_with_chains(const ir::Program& program, const ir::Definition& definition,
                               const order::Network& network, const order::Path& apart, const CostModelFor& costs,
                               const order::Budget& budget) {
  const CostModel model = costs(definition.body.type);
  std::vector<order::Path> paths = order::find_paths_on_chip(network, model);
  std::erase_if(paths, [&](const order::Path& path) {
    return std::ranges::equal(path, apart, {}, &order::Step::operands, &order::Step::operands);
  });
  if (paths.empty()) return apart;
  paths.insert(paths.begin(), apart);

  std::vector<double> seconds(paths.size());
  parallel_for(paths.size(), [&](std::size_t i) {
    ir::Program steps{.tensors = program.tensors};
    ir::Definition whole = definition;
    follow(steps, whole, factors_of(definition.body), paths[i]);
    seconds[i] = seconds_with_chains(steps, costs, budget);
  });
  if (budget.excess == order::Excess::avoid) seconds[0] = std::min(seconds[0], seconds_of(network, apart, model));
  return paths[static_cast<std::size_t>(std::ranges::min_element(seconds) - seconds.begin())];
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
    const order::Network network = network_of(program, definition, factors);
    const CostModel model = costs(definition.body.type);
    std::optional<order::Path> path = order::find_path(network, model, budget);
    if (!path) return std::nullopt;
    if (model.chain_seconds && factors.size() > 2 && budget.excess != order::Excess::unfactor) {
      path = choose_with_chains(program, definition, network, *path, costs, budget);
    }
    follow(program, definition, std::move(factors), *path);
  }
  return program;
}

}  // namespace ricci::compiler
