#include "codegen/cpu/nest/graph.hpp"

#include <cstdlib>
#include <functional>
#include <map>
#include <ranges>
#include <tuple>

#include <numeric>
#include "codegen/bound_kernel.hpp"

namespace ricci::cpu {
namespace {

class GraphBuilder {
 public:
  explicit GraphBuilder(ir::Kernel kernel) : graph_{dag_of(kernel), std::move(kernel)} {}

  Graph build() && {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) add_node(id);
    for (std::size_t store = 0; store < graph_.kernel.stores.size(); ++store) add_store(store);
    std::ranges::stable_sort(graph_.nests, std::greater(), [](const Nest& nest) { return nest.axes.size(); });
    graph_.shared = graph_.nests.back().axes;
    for (const Nest& nest : graph_.nests) {
      std::erase_if(graph_.shared, [&](ir::AxisId axis) { return !nest.axes.contains(axis); });
    }
    for (const std::size_t pass : std::views::values(passes_)) count_terms(graph_.passes[pass]);
    for (const std::size_t pass : std::views::reverse(std::views::values(passes_))) hand_down(graph_.passes[pass]);
    return std::move(graph_);
  }

 private:
  void add_store(std::size_t index) {
    const ir::Store& store = graph_.kernel.stores[index];
    const Axes axes = axes_among(graph_.kernel, ir::varying_axes(store.access));
    auto nest = std::ranges::find(graph_.nests, axes, &Nest::axes);
    if (nest == graph_.nests.end()) nest = graph_.nests.insert(nest, Nest{{.axes = axes}});
    nest->stores.push_back(index);
    add_value(*nest, graph_.stored[index]);
  }

  void add_value(Sweep& sweep, NodeId value) const {
    sweep.values.push_back(value);
    reach(sweep, value);
  }

  void reach(Sweep& sweep, NodeId id) const {
    const Node& node = graph_.nodes[id];
    if (!sweep.nodes.insert(id).second || std::holds_alternative<Total>(node.operation)) return;
    for (const NodeId argument : node.arguments) reach(sweep, argument);
  }

  /// Takes the axes of extent 1 from a node, and gives a total its pass.
  void add_node(NodeId id) {
    Node& node = graph_.nodes[id];
    node.varies = axes_among(graph_.kernel, node.varies);
    std::size_t& depth = depths_.emplace_back();
    for (const NodeId argument : node.arguments) depth = std::max(depth, depths_[argument]);
    auto* total = std::get_if<Total>(&node.operation);
    if (total == nullptr) return;

    total->axes = axes_among(graph_.kernel, total->axes);
    const auto [entry, is_new] = passes_.try_emplace({depth++, total->axes, node.varies}, graph_.passes.size());
    if (is_new) graph_.passes.push_back({{.axes = total->axes}, {}, node.varies, node.varies});
    graph_.pass_of[total->reduction] = entry->second;
    Pass& pass = graph_.passes[entry->second];
    pass.reductions.push_back(id);
    add_value(pass, node.arguments.front());
  }

  std::set<std::size_t> nested_in(const Pass& pass) const {
    std::set<std::size_t> nested;
    for (const NodeId id : pass.nodes) {
      const auto* total = std::get_if<Total>(&graph_.nodes[id].operation);
      if (total != nullptr && meet(graph_.nodes[id].varies, pass.axes)) {
        nested.insert(graph_.pass_of.at(total->reduction));
      }
    }
    return nested;
  }

  void count_terms(Pass& pass) const {
    for (const std::size_t inner : nested_in(pass)) pass.terms += graph_.passes[inner].terms;
    for (const ir::AxisId axis : pass.axes) pass.terms *= static_cast<double>(graph_.kernel.axes[axis].value);
  }

  void hand_down(const Pass& pass) {
    for (const std::size_t inner : nested_in(pass)) graph_.passes[inner].repeats.merge(united(pass.repeats, pass.axes));
  }

  Graph graph_;
  std::vector<std::size_t> depths_;  ///< For each node, the longest chain of reductions that ends in it.

  /// By the depth of their bodies, then by the axes that they reduce and vary along: each comes after all it reads.
  std::map<std::tuple<std::size_t, Axes, Axes>, std::size_t> passes_;
};

std::map<NodeId, NodeId> leaders_in(const Graph& graph) {
  std::map<std::pair<std::size_t, std::vector<std::int64_t>>, NodeId> firsts;
  std::map<NodeId, NodeId> leaders;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const auto* loaded = std::get_if<ir::Loaded>(&graph.nodes[id].operation);
    const ir::Access* access = loaded == nullptr ? nullptr : &graph.kernel.loads[loaded->load];
    if (access == nullptr || !access->dynamic_strides.empty() || access->dynamic_start) continue;
    const NodeId first = firsts.try_emplace({access->buffer, access->offset.coefficients}, id).first->second;
    if (first != id) leaders[id] = leaders[first] = first;
  }
  return leaders;
}

std::vector<std::int64_t> possible_lengths(const ir::Extent& extent, const Setting& setting) {
  if (extent.is_static()) return {extent.value};
  if (extent.terms.size() > 1 || extent.terms.front().parameters.size() > 1) return {};
  const auto found = setting.lengths.find(parameter_in(extent));
  if (found == setting.lengths.end()) return {};
  return {extent.terms.front().factor * found->second[0], extent.terms.front().factor * found->second[1]};
}

}  // namespace

Graph build_graph(ir::Kernel kernel, Setting setting) {
  if (kernel.axes.empty()) codegen::add_axis(kernel, 1);
  Graph graph = GraphBuilder(std::move(kernel)).build();
  for (const ir::Extent& extent : graph.kernel.axes) graph.lengths.push_back(possible_lengths(extent, setting));
  graph.setting = std::move(setting);
  graph.traversed = find_traversed(graph, graph.kernel);
  graph.setting.runs *= graph.visited_share;
  if (!graph.traversed) graph.interior = interior_of(graph);
  graph.leaders = leaders_in(graph);
  return graph;
}

double ragged_share(const Graph& graph, ir::AxisId axis) {
  const auto found = graph.setting.ragged_shares.find(parameter_in(graph.kernel.axes[axis]));
  return found == graph.setting.ragged_shares.end() ? 1 : found->second;
}

std::vector<ir::AxisId> memory_order(const ir::Kernel& kernel, const ir::Access& access) {
  std::vector<ir::AxisId> order = varying_axes(access);
  std::erase_if(order, [&](ir::AxisId axis) { return kernel.axes[axis].value == 1; });
  std::ranges::stable_sort(order, {}, [&](ir::AxisId axis) { return std::abs(access.offset.coefficients[axis]); });
  return order;
}

bool repeats_lines(const ir::Kernel& kernel, const ir::Access& load) {
  constexpr std::int64_t furthest_bytes = 1 << 17;
  const auto furthest = furthest_bytes / static_cast<std::int64_t>(size_of(kernel.buffers[load.buffer].type));
  return std::ranges::any_of(kernel.loads, [&](const ir::Access& other) {
    const std::int64_t lead = other.offset.constant - load.offset.constant;
    return other.buffer == load.buffer && other.offset.coefficients == load.offset.coefficients && lead > 0 &&
           lead <= furthest;
  });
}

bool is_gathered_row(const Graph& graph, const Node& node, ir::AxisId axis) {
  if (!std::holds_alternative<ir::Dag::Guarded>(node.operation)) return false;
  const NodeId shift = node.arguments[1];
  const auto is_read = [&](NodeId id) { return load_of(graph.nodes[id]) && !graph.nodes[id].varies.empty(); };
  return graph.kernel.loads[*load_of(node)].stride(axis) == 1 && !graph.nodes[shift].varies.contains(axis) &&
         std::ranges::any_of(needed_by(graph, {&shift, 1}), is_read);
}

std::int64_t offset_at(const ir::Access& access, std::span<const std::int64_t> point) {
  return std::inner_product(point.begin(), point.end(), access.offset.coefficients.begin(), access.offset.constant);
}

std::set<std::size_t> passes_under(const Graph& graph, const std::vector<NodeId>& values) {
  std::set<std::size_t> passes;
  for (const NodeId id : needed_by(graph, values)) {
    if (const auto* total = std::get_if<Total>(&graph.nodes[id].operation)) {
      passes.insert(graph.pass_of.at(total->reduction));
    }
  }
  return passes;
}

std::vector<NodeId> stored_values(const Graph& graph) {
  std::vector<NodeId> values;
  for (const Nest& nest : graph.nests) values.insert(values.end(), nest.values.begin(), nest.values.end());
  return values;
}

}  // namespace ricci::cpu
