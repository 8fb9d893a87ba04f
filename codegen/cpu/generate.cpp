#include "codegen/cpu/generate.hpp"

#include <algorithm>
#include <ranges>
#include <string>

#include "codegen/cpu/emit.hpp"
#include "codegen/cpu/schedule.hpp"

namespace ricci::cpu {
namespace {

constexpr double clock_hertz = 3e9;

/// Gives the vectors an axis to lie along, in a kernel of scalars.
void add_unit_axis(ir::Kernel& kernel) {
  kernel.axes.emplace_back();
  for (ir::Access& load : kernel.loads) load.offset.coefficients.push_back(0);
  for (ir::Store& store : kernel.stores) store.access.offset.coefficients.push_back(0);
}

/// A pass counts as a matrix product if several of its loads are each shared among its results.
bool is_product(const Graph& graph, const Pass& pass) {
  const auto is_shared = [&](NodeId id) {
    const Node& node = graph.nodes[id];
    return load_of(node) && meet(node.varies, pass.axes) && !std::ranges::includes(node.varies, pass.varies);
  };
  return std::ranges::count_if(pass.nodes, is_shared) > 1;
}

std::string family_of(const Graph& graph) {
  if (graph.passes.empty()) return "map";
  return std::ranges::any_of(graph.passes, [&](const Pass& pass) { return is_product(graph, pass); }) ? "gemm"
                                                                                                      : "reduce";
}

/// The text as lines of comment in LLVM IR.
std::string comment(const std::string& text) {
  std::string lines;
  for (const auto line : std::views::split(text, '\n')) {
    if (!line.empty()) lines += "; " + std::string(line.begin(), line.end()) + '\n';
  }
  return lines;
}

}  // namespace

codegen::Implementation generate(ir::Kernel kernel, const Target& target) {
  if (kernel.axes.empty()) add_unit_axis(kernel);
  const Graph graph = build_graph(kernel);
  const Schedule schedule = choose_schedule(graph, target);

  codegen::Routine routine{.family = family_of(graph), .schedule = to_string(schedule)};
  routine.name = "ricci_" + routine.family;
  routine.source = comment(ir::to_string(kernel)) + comment(routine.family + ": " + routine.schedule) +
                   emit(graph, schedule, routine.name);
  routine.geometry.blocks = schedule.tasks;
  for (std::size_t buffer = 0; buffer < kernel.buffers.size(); ++buffer) {
    routine.arguments.push_back({.buffer = buffer});
  }
  for (const std::size_t parameter : parameters_of(kernel)) routine.arguments.push_back({.parameter = parameter});
  return {.routines = {std::move(routine)}, .predicted_seconds = schedule.tile.cycles / clock_hertz};
}

}  // namespace ricci::cpu
