#include "codegen/cpu/nest/graph.hpp"

#include <cstdlib>
#include <functional>
#include <map>
#include <ranges>
#include <tuple>

#include "codegen/bound_kernel.hpp"
#include "compiler/support/overloaded.hpp"

namespace ricci::cpu {
namespace {

class GraphBuilder {
 public:
  explicit GraphBuilder(ir::Kernel kernel) : graph_{.kernel = std::move(kernel)} {}

  Graph build() && {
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
    add_value(*nest, add(store.value));
  }

  void add_value(Sweep& sweep, NodeId value) const {
    sweep.values.push_back(value);
    reach(sweep, value);
  }

  void reach(Sweep& sweep, NodeId id) const {
    const Node& node = graph_.nodes[id];
    if (!sweep.nodes.insert(id).second || std::holds_alternative<Reduction>(node.operation)) return;
    for (const NodeId argument : node.arguments) reach(sweep, argument);
  }

  NodeId add(const ir::Scalar& scalar) {
    if (const auto* reduced = std::get_if<ir::Reduced>(&scalar.node)) {
      if (!stages_.contains(reduced->stage)) stages_[reduced->stage] = add(graph_.kernel.stages[reduced->stage]);
      return stages_[reduced->stage];
    }
    // A fence has done its work once the stage around it is known not to be fused.
    if (const ir::Call* fence = as_call(scalar, ir::Function::fence)) return add(fence->arguments[0]);
    Node node{.type = scalar.type};
    for (const ir::Scalar& argument : ir::arguments_of(scalar)) {
      node.arguments.push_back(add(argument));
      node.varies = united(std::move(node.varies), graph_.nodes[node.arguments.back()].varies);
    }
    const auto first_equal = [&](std::size_t load) {
      const std::vector<ir::Access>& loads = graph_.kernel.loads;
      node.varies.merge(axes_among(graph_.kernel, ir::varying_axes(loads[load])));
      return static_cast<std::size_t>(std::ranges::find(loads, loads[load]) - loads.begin());
    };
    const Overloaded describe{
        [&](const ir::Constant& constant) { node.operation = constant; },
        [&](const ir::Position& position) {
          node.operation = position;
          node.varies =
              axes_among(graph_.kernel, std::views::transform(position.subscript.terms, &ir::Subscript::Term::axis));
        },
        [&](const ir::Loaded& loaded) { node.operation = ir::Loaded{first_equal(loaded.load)}; },
        [&](const ir::Fetched& fetched) { node.operation = Fetch{first_equal(fetched.load)}; },
        [&](const ir::Call& call) { node.operation = call.function; },
        [](const ir::Reduced&) {}};
    std::visit(describe, scalar.node);
    return intern(std::move(node));
  }

  NodeId add(const ir::Stage& stage) {
    const NodeId body = add(stage.body);
    const Axes axes = axes_among(graph_.kernel, stage.axes);
    Axes varies = graph_.nodes[body].varies;
    std::erase_if(varies, [&](ir::AxisId axis) { return axes.contains(axis); });

    const auto [entry, is_new] = passes_.try_emplace({depths_[body], axes, varies}, graph_.passes.size());
    if (is_new) graph_.passes.push_back({{.axes = axes}, {}, varies, varies});
    const bool is_fused = !fused_factors(stage.combiner, stage.body).empty();
    const NodeId id = intern({stage.body.type, Reduction{entry->second, stage.combiner, is_fused}, {body}, varies});
    Pass& pass = graph_.passes[entry->second];
    if (std::ranges::count(pass.stages, id) == 0) {
      pass.stages.push_back(id);
      add_value(pass, body);
    }
    return id;
  }

  NodeId intern(Node node) {
    std::vector<NodeId>& alike = by_arguments_[node.arguments];
    for (const NodeId id : alike) {
      if (graph_.nodes[id].type == node.type && graph_.nodes[id].operation == node.operation) return id;
    }
    std::size_t depth = 0;
    for (const NodeId argument : node.arguments) depth = std::max(depth, depths_[argument]);
    depths_.push_back(std::holds_alternative<Reduction>(node.operation) ? depth + 1 : depth);
    graph_.nodes.push_back(std::move(node));
    return alike.emplace_back(graph_.nodes.size() - 1);
  }

  std::set<std::size_t> nested_in(const Pass& pass) const {
    std::set<std::size_t> nested;
    for (const NodeId id : pass.nodes) {
      const auto* reduction = std::get_if<Reduction>(&graph_.nodes[id].operation);
      if (reduction != nullptr && meet(graph_.nodes[id].varies, pass.axes)) nested.insert(reduction->pass);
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
  std::vector<std::size_t> depths_;  ///< For each node, the longest chain of stages that ends in it.
  std::map<std::vector<NodeId>, std::vector<NodeId>> by_arguments_;
  std::map<std::size_t, NodeId> stages_;

  /// By the depth of their bodies, then by the axes that they reduce and vary along: each comes after all it reads.
  std::map<std::tuple<std::size_t, Axes, Axes>, std::size_t> passes_;
};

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
  return graph;
}

std::vector<ir::AxisId> memory_order(const ir::Kernel& kernel, const ir::Access& access) {
  std::vector<ir::AxisId> order = varying_axes(access);
  std::erase_if(order, [&](ir::AxisId axis) { return kernel.axes[axis].value == 1; });
  std::ranges::stable_sort(order, {}, [&](ir::AxisId axis) { return std::abs(access.offset.coefficients[axis]); });
  return order;
}

std::optional<std::size_t> load_of(const Node& node) {
  if (const auto* loaded = std::get_if<ir::Loaded>(&node.operation)) return loaded->load;
  if (const auto* fetch = std::get_if<Fetch>(&node.operation)) return fetch->load;
  return std::nullopt;
}

DType working_type(const Graph& graph, const Node& call) {
  const bool has_condition = ir::signature_of(std::get<ir::Function>(call.operation)).rule == ir::TypeRule::choice;
  return graph.nodes[call.arguments[has_condition ? 1 : 0]].type;
}

std::set<std::size_t> passes_under(const Graph& graph, const std::vector<NodeId>& values) {
  std::set<std::size_t> passes;
  // A node comes after its arguments, so one walk from the last node down finds them all.
  std::set<NodeId, std::greater<>> needed(values.begin(), values.end());
  for (const NodeId id : needed) {
    const Node& node = graph.nodes[id];
    needed.insert(node.arguments.begin(), node.arguments.end());
    if (const auto* reduction = std::get_if<Reduction>(&node.operation)) passes.insert(reduction->pass);
  }
  return passes;
}

std::vector<NodeId> stored_values(const Graph& graph) {
  std::vector<NodeId> values;
  for (const Nest& nest : graph.nests) values.insert(values.end(), nest.values.begin(), nest.values.end());
  return values;
}

}  // namespace ricci::cpu
