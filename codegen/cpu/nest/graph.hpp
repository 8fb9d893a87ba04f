// A kernel as the CPU's scheduler and emitter see it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "codegen/cpu/nest/interior.hpp"
#include "compiler/analysis/dag.hpp"
#include "compiler/analysis/traversed.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

using ir::meet;
using ir::NodeId;
using ir::united;
using Node = ir::Dag::Node;
using Total = ir::Dag::Total;

/// Never holds an axis of extent 1, along which nothing varies and which needs no loop.
using Axes = ir::AxisSet;

template <class Range>
Axes axes_among(const ir::Kernel& kernel, const Range& axes) {
  Axes found(axes.begin(), axes.end());
  std::erase_if(found, [&](ir::AxisId axis) { return kernel.axes[axis].value <= 1; });
  return found;
}

/// Loops over some axes, and what is worked out at each of their positions.
struct Sweep {
  Axes axes{};
  std::vector<NodeId> values{};
  std::set<NodeId> nodes{};  ///< The values and all that they read, short of the bodies of reductions.
};

/// Reductions that share their loops: they reduce the same axes, vary along the same, and do not read each other.
struct Pass : Sweep {
  std::vector<NodeId> reductions{};  ///< One for each value.
  Axes varies{};
  Axes repeats{};    ///< Those that it varies along, and those of the loops that it is nested in.
  double terms = 1;  ///< In one result, with those of the passes nested in it.
};

/// Whether a pass is long enough to shape the loops around it, so that it is not repeated.
inline bool is_long(const Pass& pass) { return pass.terms > 8; }

/// The stores over one set of axes.
struct Nest : Sweep {
  std::vector<std::size_t> stores{};  ///< One for each value.
};

/// A dynamic kernel may well have this many times its typical work, and is compiled only once for all of it.
inline constexpr double likely_growth = 30;

/// What is known of a kernel that runs as one phase of many cache tiles.
struct Setting {
  double runs = 1;
  bool is_bounded = false;                ///< No dynamic sum passes its typical length, nor any other axis by much.
  bool streams = false;                   ///< The whole kernel's operands lie beyond the core's own caches.
  std::set<std::size_t> local_buffers{};  ///< Those that stay in the core's own caches.

  /// The parameters that have only two values: the length of a whole cache tile, and that of the last.
  std::map<std::size_t, std::array<std::int64_t, 2>> lengths{};

  /// For the other such lengths, the share of the cache tiles that are the last on their axis.
  std::map<std::size_t, double> ragged_shares{};
};

/// A kernel's graph, with the loops that work it out.
struct Graph : ir::Dag {
  ir::Kernel kernel{};
  Setting setting{};
  std::vector<std::vector<std::int64_t>> lengths{};  ///< All that each axis can have. Empty if it can have any.
  std::vector<Pass> passes{};
  std::map<std::size_t, std::size_t> pass_of{};  ///< For each reduction.

  /// Those with more axes come first. Whatever reads an element that is replaced in place varies along all the axes of
  /// the store that replaces it, so in this order no read comes too late.
  std::vector<Nest> nests{};

  Axes shared{};  ///< The axes of every nest.

  /// For plain loads with fixed strides that differ only in where they start, the first of them. Neighbouring
  /// points of a stencil read the same elements through such loads.
  std::map<NodeId, NodeId> leaders{};

  Interior interior{};
  std::optional<ir::Traversed> traversed{};
};

/// A kernel of scalars gains an axis for its vectors to lie along.
Graph build_graph(ir::Kernel kernel, Setting setting = {});

/// Whether an axis may be far longer than its typical value.
inline bool is_unbounded(const Graph& graph, ir::AxisId axis) {
  if (graph.traversed && axis == graph.traversed->terms) return true;
  return !graph.kernel.axes[axis].is_static() && !graph.setting.is_bounded;
}

/// Whether a pass runs through segments, or is a scan or a sort.
inline bool is_traversal(const Graph& graph, const Pass& pass) {
  return graph.traversed && pass.axes.contains(graph.traversed->terms);
}

/// The axis of the results of a scan, whose loop carries the totals.
inline std::optional<ir::AxisId> scanned_axis(const Graph& graph) {
  return graph.traversed ? graph.traversed->results : std::nullopt;
}

/// The share of the runs in which a dynamic axis is expected not to have its typical length.
double ragged_share(const Graph& graph, ir::AxisId axis);

/// The axes that an access steps along, from the least stride to the greatest.
std::vector<ir::AxisId> memory_order(const ir::Kernel& kernel, const ir::Access& access);

/// Whether another load runs through the same memory just ahead of this one, as in a stencil.
bool repeats_lines(const ir::Kernel& kernel, const ir::Access& load);

/// Whether a node loads a run along an axis, from a place that data give.
bool is_gathered_row(const Graph& graph, const Node& node, ir::AxisId axis);

/// How far a load's element at a point of a tile lies from its buffer's at the tile's origin.
std::int64_t offset_at(const ir::Access& access, std::span<const std::int64_t> point);

/// The passes that the values need, directly or through others.
std::set<std::size_t> passes_under(const Graph& graph, const std::vector<NodeId>& values);

/// What all the nests store.
std::vector<NodeId> stored_values(const Graph& graph);

}  // namespace ricci::cpu
