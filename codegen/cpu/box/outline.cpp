#include "codegen/cpu/box/outline.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "codegen/cpu/nest/tile_cost.hpp"

namespace ricci::cpu::box {
namespace {

constexpr std::size_t most_loads = 32;
constexpr std::size_t most_nodes = 512;

Axes axes_of(const ir::Kernel& kernel, const ir::Scalar& value) {
  return axes_among(kernel, varying_axes(kernel, value));
}

std::set<std::size_t> stages_in(const ir::Scalar& value) {
  std::set<std::size_t> stages;
  for_each_node(value, [&](const ir::Scalar& node) {
    if (const auto* reduced = std::get_if<ir::Reduced>(&node.node)) stages.insert(reduced->stage);
  });
  return stages;
}

Operand operand_of(const ir::Kernel& kernel, const ir::Access& access, bool is_written = false) {
  Operand operand{.strides = access.offset.coefficients,
                  .order = memory_order(kernel, access),
                  .element_bytes = static_cast<double>(size_of(kernel.buffers[access.buffer].type)),
                  .bytes = bytes_touched(kernel, access),
                  .is_written = is_written};
  for (std::int64_t& stride : operand.strides) stride = std::abs(stride);
  return operand;
}

void add_operands(std::vector<Operand>& operands, const ir::Kernel& kernel, const ir::Scalar& value) {
  for_each_node(value, [&](const ir::Scalar& node) {
    if (const auto load = load_of(node)) operands.push_back(operand_of(kernel, kernel.loads[*load]));
  });
}

double instructions_at(const ir::Scalar& node) {
  const auto* call = std::get_if<ir::Call>(&node.node);
  return call == nullptr ? 0 : instructions_in(call->function, working_type(*call));
}

/// Takes a term apart, given the axes that the whole of it varies along.
void find_factors(Outline& outline, const ir::Scalar& value, const Axes& all) {
  const ir::Kernel& kernel = *outline.kernel;
  Factor factor{.value = value, .axes = axes_of(kernel, value)};
  if (factor.axes.empty() || std::ranges::count(outline.factors, value, &Factor::value) > 0) return;
  add_operands(factor.operands, kernel, value);
  if (factor.operands.empty() || !stages_in(value).empty() || (factor.axes == all && !load_of(value))) {
    outline.term_instructions += instructions_at(value);
    for (const ir::Scalar& argument : arguments_of(value)) find_factors(outline, argument, all);
    return;
  }
  for_each_node(value, [&](const ir::Scalar& node) { factor.instructions += instructions_at(node); });
  outline.factors.push_back(std::move(factor));
}

/// Finds the root and the main stage. False unless each stage has axes of its own, and no box would repeat the root.
bool find_stages(Outline& outline, const Axes& parallel) {
  const ir::Kernel& kernel = *outline.kernel;
  std::set<std::size_t> roots;
  for (const ir::Store& store : kernel.stores) roots.merge(stages_in(store.value));
  if (roots.size() != 1) return kernel.stages.empty();
  outline.root = *roots.begin();
  if (axes_of(kernel, result_of(kernel, *outline.root)) != parallel) return false;

  const Axes stepped = axes_among(kernel, kernel.stages[*outline.root].axes);
  outline.stepped.assign(stepped.begin(), stepped.end());
  double most_terms = 0;
  for (std::size_t index = 0; index < kernel.stages.size(); ++index) {
    const Axes own = axes_among(kernel, kernel.stages[index].axes);
    const auto is_dynamic = [&](ir::AxisId axis) { return !kernel.axes[axis].is_static(); };
    if (meet(own, parallel)) return false;
    if (index != outline.root && (meet(own, stepped) || std::ranges::any_of(own, is_dynamic))) return false;
    double terms = 1;
    for (const ir::AxisId axis : united(own, axes_of(kernel, kernel.stages[index].body))) {
      terms *= static_cast<double>(outline.extents[axis]);
    }
    if (terms <= most_terms) continue;
    most_terms = terms;
    outline.main = index;
    outline.summed = own;
  }
  return true;
}

void add_stages(Outline& outline) {
  const ir::Kernel& kernel = *outline.kernel;
  const ir::Stage& stage = kernel.stages[*outline.main];
  outline.term_instructions = fused_factors(stage.combiner, stage.body).empty() ? 1 : 0;
  find_factors(outline, stage.body, axes_of(kernel, stage.body));
  for (const ir::Stage& other : kernel.stages) {
    if (&other != &stage) add_operands(outline.middle, kernel, other.body);
  }
  for (const ir::Store& store : kernel.stores) add_operands(outline.ends, kernel, store.value);
}

std::vector<Axes> groups_of(const Outline& outline) {
  std::map<std::vector<bool>, Axes> by_part;
  for (ir::AxisId axis = 0; axis < outline.extents.size(); ++axis) {
    std::vector<bool> part{outline.summed.contains(axis), std::ranges::count(outline.parallel, axis) > 0};
    for (const Factor& factor : outline.factors) part.push_back(factor.axes.contains(axis));
    if (outline.extents[axis] > 1) by_part[part].insert(axis);
  }
  std::vector<Axes> groups;
  groups.reserve(by_part.size());
  for (auto& [part, axes] : by_part) groups.push_back(std::move(axes));
  return groups;
}

}  // namespace

std::optional<Outline> outline_of(const Graph& graph, const Target& target) {
  const ir::Kernel& kernel = graph.kernel;
  if (graph.nests.size() > 1 || kernel.loads.size() > most_loads || graph.nodes.size() > most_nodes) return {};
  Outline outline{.kernel = &kernel,
                  .target = target,
                  .extents = values_of(kernel.axes),
                  .parallel = memory_order(kernel, kernel.stores.front().access),
                  .lanes = register_lanes(graph, target)};
  if (!find_stages(outline, graph.shared)) return {};
  for (const ir::Store& store : kernel.stores) {
    outline.ends.push_back(operand_of(kernel, store.access, true));
    if (!outline.main) find_factors(outline, store.value, graph.shared);
  }
  if (outline.main) add_stages(outline);
  outline.groups = groups_of(outline);
  if (outline.groups.empty()) return {};
  return outline;
}

}  // namespace ricci::cpu::box
