// A kernel as the CPU's scheduler and emitter see it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

using NodeId = std::size_t;

/// Never holds an axis of extent 1, along which nothing varies and which needs no loop.
using Axes = std::set<ir::AxisId>;

template <class Range>
Axes axes_among(const ir::Kernel& kernel, const Range& axes) {
  Axes found(axes.begin(), axes.end());
  std::erase_if(found, [&](ir::AxisId axis) { return kernel.axes[axis].value <= 1; });
  return found;
}

inline bool meet(const Axes& left, const Axes& right) {
  return std::ranges::any_of(left, [&](ir::AxisId axis) { return right.contains(axis); });
}

inline Axes united(Axes left, const Axes& right) {
  left.insert(right.begin(), right.end());
  return left;
}

/// An `ir::Fetched`, whose arguments are the node's.
struct Fetch {
  std::size_t load = 0;

  bool operator==(const Fetch&) const = default;
};

/// The result of a stage, whose body is the node's one argument.
struct Reduction {
  std::size_t pass = 0;
  ir::Function combiner = ir::Function::add;
  bool is_fused = false;  ///< It takes in the product of the body's first and last argument, and not the body.

  bool operator==(const Reduction&) const = default;
};

struct Node {
  using Operation = std::variant<ir::Constant, ir::Position, ir::Loaded, Fetch, Reduction, ir::Function>;

  DType type = DType::f32;
  Operation operation{};
  std::vector<NodeId> arguments{};
  Axes varies{};
};

/// Loops over some axes, and what is worked out at each of their positions.
struct Sweep {
  Axes axes{};
  std::vector<NodeId> values{};
  std::set<NodeId> nodes{};  ///< The values and all that they read, short of the bodies of stages.
};

/// Stages that share their loops: they reduce the same axes, vary along the same, and do not read each other.
struct Pass : Sweep {
  std::vector<NodeId> stages{};  ///< One for each value.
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

/// What is known of a kernel that runs as one phase of many boxes.
struct Setting {
  double runs = 1;
  bool is_bounded = false;                ///< No dynamic extent passes its typical value.
  std::set<std::size_t> local_buffers{};  ///< Those that stay in the core's own caches.

  /// The parameters that have only two values: the length of a whole box, and that of the last.
  std::map<std::size_t, std::array<std::int64_t, 2>> lengths{};
};

/// Equal expressions are one node.
struct Graph {
  ir::Kernel kernel{};
  Setting setting{};
  std::vector<std::vector<std::int64_t>> lengths{};  ///< All that each axis can have. Empty if it can have any.
  std::vector<Node> nodes{};
  std::vector<Pass> passes{};

  /// Those with more axes come first. Whatever reads an element that is replaced in place varies along all the axes of
  /// the store that replaces it, so in this order no read comes too late.
  std::vector<Nest> nests{};

  Axes shared{};  ///< The axes of every nest.
};

/// A kernel of scalars gains an axis for its vectors to lie along.
Graph build_graph(ir::Kernel kernel, Setting setting = {});

/// Whether an axis may be far longer than its typical value.
inline bool is_unbounded(const Graph& graph, ir::AxisId axis) {
  return !graph.kernel.axes[axis].is_static() && !graph.setting.is_bounded;
}

/// The axes that an access steps along, from the least stride to the greatest.
std::vector<ir::AxisId> memory_order(const ir::Kernel& kernel, const ir::Access& access);

/// The load that this very node reads, plainly or by a fetch.
std::optional<std::size_t> load_of(const Node& node);

/// The type that a call works in, or that a cast starts from.
DType working_type(const Graph& graph, const Node& call);

/// The passes that the values need, directly or through others.
std::set<std::size_t> passes_under(const Graph& graph, const std::vector<NodeId>& values);

/// What all the nests store.
std::vector<NodeId> stored_values(const Graph& graph);

}  // namespace ricci::cpu
