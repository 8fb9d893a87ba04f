#include "codegen/cpu/nest/tile.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>
#include <set>
#include <tuple>

#include <optional>
#include <ranges>
#include "codegen/cpu/nest/tile_cost.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {
namespace {

// What one more instruction must save to be worth compiling, and the most that one tile may have.
constexpr double cycles_per_compiled_instruction = 100;
constexpr double most_instructions = 400;

/// However long the work, twice the code must be a few per cent faster.
constexpr double slowdown_per_instruction = 3e-4;

/// With more layouts than this, a tile covers all of them or none.
constexpr std::size_t most_orders = 4;

/// Many rows that lie this far apart, or a multiple of it, fall on too few sets of the L1 cache.
constexpr std::int64_t crowding_bytes = 2048;

/// The axes worth unrolling: for each load of a pass, the longest axis of its result along which it can be used again.
/// Inner passes have the first pick.
Axes reuse_axes(const Graph& graph, ir::AxisId vector_axis) {
  constexpr std::size_t most_axes = 2;
  Axes found;
  for (const Pass& pass : graph.passes) {
    for (const NodeId id : pass.nodes) {
      const Node& node = graph.nodes[id];
      if (!load_of(node) || !meet(node.varies, pass.axes)) continue;
      Axes axes = pass.varies;
      std::erase_if(axes, [&](ir::AxisId axis) { return axis == vector_axis || node.varies.contains(axis); });
      if (axes.empty() || found.size() == most_axes) continue;
      found.insert(std::ranges::max(axes, {}, [&](ir::AxisId axis) { return graph.kernel.axes[axis].value; }));
    }
  }
  return found;
}

/// An axis, other than that of the vectors, along which a step takes one load of a stencil to the element of another.
std::optional<ir::AxisId> stencil_axis(const Graph& graph, ir::AxisId vector_axis) {
  std::set<std::pair<NodeId, std::int64_t>> starts;
  const auto offset_of = [&](NodeId id) -> auto& { return graph.kernel.loads[*load_of(graph.nodes[id])].offset; };
  for (const auto& [id, leader] : graph.leaders) starts.emplace(leader, offset_of(id).constant);
  for (const auto& [id, leader] : graph.leaders) {
    for (const ir::AxisId axis : graph.nodes[id].varies | std::views::reverse) {
      const bool meets = starts.contains({leader, offset_of(id).constant + offset_of(id).coefficients[axis]});
      const bool crowds = offset_of(id).coefficients[axis] * static_cast<std::int64_t>(size_of(graph.nodes[id].type)) %
                              crowding_bytes ==
                          0;
      if (meets && !crowds && axis != vector_axis && graph.shared.contains(axis)) return axis;
    }
  }
  return std::nullopt;
}

/// Whether the tile's positions on an axis have totals of their own in a long sum. A thin edge would then wait for the
/// latency of each term, and take nearly as long as a whole tile.
bool spreads_totals(const Graph& graph, ir::AxisId axis) {
  return graph.shared.contains(axis) &&
         std::ranges::none_of(graph.passes, [&](const Pass& pass) { return pass.axes.contains(axis); }) &&
         std::ranges::any_of(graph.passes,
                             [&](const Pass& pass) { return is_long(pass) && pass.varies.contains(axis); });
}

/// What is left of an axis of any length goes one position at a time unless it can be masked, so it must be little.
std::int64_t widest(const Graph& graph, const Tile& tile, ir::AxisId axis) {
  const ir::Extent& extent = graph.kernel.axes[axis];
  if (!graph.lengths[axis].empty()) return extent.value;
  if (axis == tile.vector_axis && tile.edge_lanes > 1) return round_up(extent.value, tile.edge_lanes);
  return std::min(extent.value, std::max<std::int64_t>(divisor_of(extent), 16));
}

/// Each of the tiles with each of the widths on one axis.
std::vector<Tile> with_widths(const std::vector<Tile>& tiles, const Graph& graph, ir::AxisId axis,
                              std::initializer_list<std::int64_t> widths) {
  std::vector<Tile> result;
  const std::int64_t most = widest(graph, tiles.front(), axis);
  for (const std::int64_t width : widths) {
    for (Tile tile : tiles) {
      tile.widths[axis] = std::min(width, most);
      result.push_back(std::move(tile));
    }
    if (width >= most) break;
  }
  return result;
}

/// The axes of each access that steps through memory, fastest first. Equal lists count once.
std::set<std::vector<ir::AxisId>> memory_orders(const ir::Kernel& kernel) {
  std::set<std::vector<ir::AxisId>> orders;
  for (const ir::Access& load : kernel.loads) orders.insert(memory_order(kernel, load));
  for (const ir::Store& store : kernel.stores) orders.insert(memory_order(kernel, store.access));
  orders.erase(std::vector<ir::AxisId>());
  return orders;
}

/// The tile, unrolled until it has `count` elements along the fastest axes of an access.
Tile covering(Tile tile, const Graph& graph, const std::vector<ir::AxisId>& order, std::int64_t count) {
  for (const ir::AxisId axis : order) {
    // A short axis is taken whole, which saves an edge.
    const std::int64_t most = widest(graph, tile, axis);
    if (axis != tile.vector_axis) tile.widths[axis] = std::max(tile.widths[axis], most < 2 * count ? most : count);
    count = divide_up(count, tile.widths[axis]);
    if (count == 1 || tile.widths[axis] < graph.kernel.axes[axis].value) break;
  }
  return tile;
}

/// The axes worth laying vectors along: the fastest few of each access, and the longest.
Axes vector_axes(const Graph& graph, const std::set<std::vector<ir::AxisId>>& orders, std::int64_t lanes) {
  const std::vector<ir::Extent>& extents = graph.kernel.axes;
  Axes axes{static_cast<ir::AxisId>(std::ranges::max_element(extents, {}, &ir::Extent::value) - extents.begin())};
  for (const std::vector<ir::AxisId>& order : orders) {
    std::int64_t longest = 1;
    for (const ir::AxisId axis : order) {
      if (extents[axis].value > longest && longest < lanes) axes.insert(axis);
      longest = std::max(longest, extents[axis].value);
    }
  }
  return axes;
}

void take_lines_singly(std::vector<Tile>& tiles, const ir::Traversed& traversed) {
  for (const ir::AxisId axis : united(traversed.lines, {traversed.terms})) {
    for (Tile& tile : tiles) tile.widths[axis] = 1;
  }
}

std::vector<Tile> candidates(const Graph& graph, std::int64_t lanes, const Target& target) {
  const std::set<std::vector<ir::AxisId>> orders = memory_orders(graph.kernel);
  std::vector<Tile> all;
  for (const ir::AxisId vector_axis : vector_axes(graph, orders, lanes)) {
    const Tile single{.vector_axis = vector_axis,
                      .widths = std::vector<std::int64_t>(graph.kernel.axes.size(), 1),
                      .edge_lanes = target.has_masks() ? lanes : 1};
    std::vector<Tile> tiles = with_widths({single}, graph, vector_axis, {1, lanes, 2 * lanes, 3 * lanes, 4 * lanes});
    const auto is_gathered = [&](const Node& node) { return is_gathered_row(graph, node, vector_axis); };
    if (std::ranges::any_of(graph.nodes, is_gathered)) {
      std::ranges::copy(with_widths({single}, graph, vector_axis, {8 * lanes, 16 * lanes}), std::back_inserter(all));
    }
    for (const Tile& tile : std::vector(tiles)) {
      for (const std::int64_t count : {2, 4, 8, 16}) {
        Tile covers_all = tile;
        for (const std::vector<ir::AxisId>& order : orders) {
          if (orders.size() <= most_orders) all.push_back(covering(tile, graph, order, count));
          covers_all = covering(std::move(covers_all), graph, order, count);
        }
        all.push_back(std::move(covers_all));
      }
    }
    for (const ir::AxisId axis : reuse_axes(graph, vector_axis)) {
      tiles = with_widths(tiles, graph, axis, {1, 2, 3, 4, 5, 6, 8, 12});
    }
    if (const auto axis = stencil_axis(graph, vector_axis)) tiles = with_widths(tiles, graph, *axis, {1, 2, 4});
    all.insert(all.end(), tiles.begin(), tiles.end());
  }
  if (graph.traversed) take_lines_singly(all, *graph.traversed);
  const auto key = [](const Tile& tile) { return std::tie(tile.vector_axis, tile.widths); };
  std::ranges::sort(all, {}, key);
  all.erase(std::ranges::unique(all, {}, key).begin(), all.end());
  return all;
}

/// Each axis that ends in a narrower tile doubles the code.
double code_copies(const Graph& graph, const Tile& tile) {
  double copies = 1;
  for (ir::AxisId axis = 0; axis < tile.widths.size(); ++axis) {
    copies *= edge_width(graph, tile, axis) > 0 ? 2 : 1;
  }
  return copies;
}

}  // namespace

Tile choose_tile(const Graph& graph, const Target& target) {
  const std::int64_t lanes = register_lanes(graph, target);
  Tile best;
  double best_score = std::numeric_limits<double>::infinity();
  for (Tile& tile : candidates(graph, lanes, target)) {
    const Cost cost = cost_of(graph, tile, target);
    const double code = cost.instructions * code_copies(graph, tile);
    const bool fits = cost.registers <= static_cast<double>(target.vector_registers) &&
                      cost.instructions <= most_instructions && code <= 4 * most_instructions;
    // However long an expression is, it may fill one register.
    const std::int64_t width = tile.widths[tile.vector_axis];
    const bool is_smallest =
        width <= lanes && std::ranges::count(tile.widths, 1) + (width > 1 ? 1 : 0) == std::ssize(tile.widths);
    const double score = cost.cycles * (1 + slowdown_per_instruction * code) * graph.setting.runs +
                         cycles_per_compiled_instruction * code;
    if ((fits || is_smallest) && score < best_score) {
      best_score = score;
      best = std::move(tile);
      best.cycles = cost.cycles * graph.visited_share;
    }
  }
  return best;
}

std::int64_t tile_count(const ir::Kernel& kernel, const Tile& tile, ir::AxisId axis) {
  return divide_up(kernel.axes[axis].value, tile.widths[axis]);
}

std::int64_t edge_width(const Graph& graph, const Tile& tile, ir::AxisId axis) {
  if (graph.lengths[axis].empty()) {
    if (divisor_of(graph.kernel.axes[axis]) % tile.widths[axis] == 0) return 0;
    if (axis != tile.vector_axis) {
      return spreads_totals(graph, axis) && reuse_axes(graph, tile.vector_axis).contains(axis) ? tile.widths[axis] : 1;
    }
    return std::min(tile.widths[axis], tile.edge_lanes * (tile.edge_lanes > 1 && spreads_totals(graph, axis) ? 2 : 1));
  }
  std::int64_t width = 0;
  for (const std::int64_t length : graph.lengths[axis]) width = std::gcd(width, length % tile.widths[axis]);
  return width;
}

bool has_partial_edge(const Graph& graph, const Tile& tile, ir::AxisId axis) {
  return graph.lengths[axis].empty() && edge_width(graph, tile, axis) > 1;
}

bool has_half_edge(const Graph& graph, const Tile& tile, ir::AxisId axis) {
  return axis == tile.vector_axis && has_partial_edge(graph, tile, axis) &&
         edge_width(graph, tile, axis) > tile.edge_lanes;
}

std::int64_t lanes_in(DType type, const Target& target) {
  return target.vector_bytes / static_cast<std::int64_t>(std::max<std::size_t>(size_of(ir::part_type(type)), 4));
}

std::int64_t register_lanes(const Graph& graph, const Target& target) {
  const auto positions = [&](const Pass& pass) {
    double count = 1;
    for (const ir::AxisId axis : united(pass.axes, pass.repeats)) {
      count *= static_cast<double>(graph.kernel.axes[axis].value);
    }
    return count;
  };
  const Sweep* busiest = &graph.nests.front();
  if (!graph.passes.empty()) busiest = &*std::ranges::max_element(graph.passes, {}, positions);
  std::int64_t lanes = target.vector_bytes;
  for (const NodeId id : busiest->nodes) lanes = std::min(lanes, lanes_in(graph.nodes[id].type, target));
  return lanes;
}

}  // namespace ricci::cpu
