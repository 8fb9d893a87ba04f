#include "codegen/cpu/tile.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <limits>
#include <numeric>

#include "codegen/cpu/parts.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {
namespace {

// A core starts two loads and two vector operations a cycle, and a sum waits for the one before it.
constexpr double operations_per_cycle = 2;
constexpr double latency_cycles = 4;
constexpr double loop_cycles = 1;

// What one more instruction must save to be worth compiling, and the most that one tile may have.
constexpr double cycles_per_compiled_instruction = 100;
constexpr double most_instructions = 400;

/// The elements of the widest type in one vector register. Types under 4 bytes mostly widen on the way.
std::int64_t register_lanes(const Graph& graph, const Target& target) {
  std::size_t part_bytes = 4;
  for (const Node& node : graph.nodes) part_bytes = std::max(part_bytes, size_of(ir::part_type(node.type)));
  return target.vector_bytes / static_cast<std::int64_t>(part_bytes);
}

/// The instructions in a call, for each register of its result.
double instructions_in(ir::Function function, DType type) {
  const bool is_plain = function == ir::Function::multiply || function == ir::Function::cast;
  return is_plain ? static_cast<double>(part_count(type) * part_count(type)) : std::max(ir::flops(function, type), 1.0);
}

struct Cost {
  double cycles = 0;
  double instructions = 0;
  double registers = 0;
};

/// The instructions in one step of a sweep's innermost loop.
struct Step {
  double arithmetic = 0;
  double loads = 0;
};

/// Estimates what a kernel costs with one tile. It counts instructions, and knows nothing of caches.
class Estimator {
 public:
  Estimator(const Graph& graph, const Tile& tile, std::int64_t lanes)
      : graph_(graph),
        kernel_(graph.kernel),
        tile_(tile),
        width_(tile.widths[tile.vector_axis]),
        vectors_(
            static_cast<double>(divide_up(static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(width_)), lanes))) {}

  Cost total() const {
    Cost sum;
    const auto add = [&](const Cost& cost) {
      sum = {sum.cycles + cost.cycles, sum.instructions + cost.instructions, sum.registers + cost.registers};
    };
    for (const Pass& pass : graph_.passes) add(cost_of(pass));
    for (const Nest& nest : graph_.nests) add(cost_of(nest));
    return sum;
  }

 private:
  Cost cost_of(const Pass& pass) const {
    const bool across_lanes = pass.axes.contains(tile_.vector_axis);
    const double terms = registers(pass.axes) * registers(pass.varies);
    Step step = step_of(pass);
    double totals = 0;
    double operands = 0;
    for (const NodeId id : pass.stages) {
      const Node& stage = graph_.nodes[id];
      const auto parts = static_cast<double>(part_count(stage.type));
      totals += registers(pass.varies) * parts;
      // Beside the totals, registers hold one row of one operand and one element of the other.
      operands = std::max(operands, (vectors_ + 1) * parts);
      // An addition is mostly fused with the product before it.
      const ir::Function combiner = std::get<Reduction>(stage.operation).combiner;
      if (combiner != ir::Function::add) step.arithmetic += terms * instructions_in(combiner, stage.type);
    }
    const double arithmetic = std::max(step.arithmetic, terms);
    const double cycles =
        std::max(std::max(arithmetic, step.loads) / operations_per_cycle + loop_cycles, latency_cycles);
    const double finish =
        across_lanes ? totals * 2 * static_cast<double>(std::bit_width<std::uint64_t>(width_ - 1)) : 0;
    return {(cycles * tiles(pass.axes) + finish) * tiles(pass.repeats), arithmetic + step.loads + finish,
            totals * (across_lanes ? vectors_ : 1) + operands};
  }

  Cost cost_of(const Nest& nest) const {
    const auto [arithmetic, loads] = step_of(nest);
    double stores = 0;
    for (const std::size_t store : nest.stores) stores += memory_instructions(kernel_.stores[store].access);
    const double cycles = stores + (loads + arithmetic) / operations_per_cycle + loop_cycles;
    return {cycles * tiles(nest.axes), stores + loads + arithmetic, 0};
  }

  Step step_of(const Sweep& sweep) const {
    Step step;
    for (const NodeId id : sweep.nodes) {
      const Node& node = graph_.nodes[id];
      if (!meet(node.varies, sweep.axes)) continue;
      if (const auto* function = std::get_if<ir::Function>(&node.operation)) {
        const DType type = *function == ir::Function::cast ? node.type : working_type(graph_, node);
        step.arithmetic += registers(node.varies) * instructions_in(*function, type);
      } else if (const auto* loaded = std::get_if<ir::Loaded>(&node.operation)) {
        step.loads += memory_instructions(kernel_.loads[loaded->load]);
      } else if (std::holds_alternative<Fetch>(node.operation)) {
        step.loads += fetch_instructions(node);
      }
    }
    return step;
  }

  /// A broadcast is one instruction, a dense vector one a register, and any other two an element.
  double memory_instructions(const ir::Access& access) const {
    const std::vector<std::int64_t>& strides = access.offset.coefficients;
    const std::int64_t stride = std::abs(strides[tile_.vector_axis]);
    double count = stride == 0 ? 1 : stride == 1 ? vectors_ : static_cast<double>(2 * width_ - 1);
    for (ir::AxisId axis = 0; axis < strides.size(); ++axis) {
      if (axis != tile_.vector_axis && strides[axis] != 0) count *= static_cast<double>(tile_.widths[axis]);
    }
    return count * static_cast<double>(part_count(kernel_.buffers[access.buffer].type));
  }

  /// A mask and a load for each register if the elements are neighbours, and otherwise for each element.
  double fetch_instructions(const Node& node) const {
    const bool is_dense = kernel_.loads[*load_of(node)].offset.coefficients[tile_.vector_axis] == 1 &&
                          !graph_.nodes[node.arguments[1]].varies.contains(tile_.vector_axis);
    const bool is_gather = node.varies.contains(tile_.vector_axis) && !is_dense;
    return 2 * registers(node.varies) * (is_gather ? static_cast<double>(width_) / vectors_ : 1) *
           static_cast<double>(part_count(node.type));
  }

  /// How many hold one part of a value that varies along these axes, over the whole tile.
  double registers(const Axes& axes) const {
    double count = 1;
    for (const ir::AxisId axis : axes) {
      count *= axis == tile_.vector_axis ? vectors_ : static_cast<double>(tile_.widths[axis]);
    }
    return count;
  }

  double tiles(const Axes& axes) const {
    double count = 1;
    for (const ir::AxisId axis : axes) count *= static_cast<double>(tile_count(kernel_, tile_, axis));
    return count;
  }

  const Graph& graph_;
  const ir::Kernel& kernel_;
  const Tile& tile_;
  std::int64_t width_;
  double vectors_;  ///< The registers that span the tile's vector axis.
};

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

/// Each of the tiles with each of the widths on one axis.
std::vector<Tile> with_widths(const std::vector<Tile>& tiles, const ir::Kernel& kernel, ir::AxisId axis,
                              std::initializer_list<std::int64_t> widths) {
  std::vector<Tile> result;
  // What is left of a dynamic axis goes one position at a time, so it must be little.
  const ir::Extent& extent = kernel.axes[axis];
  const std::int64_t most =
      extent.is_static() ? extent.value : std::min(extent.value, std::max<std::int64_t>(divisor_of(extent), 16));
  for (const std::int64_t width : widths) {
    for (Tile tile : tiles) {
      tile.widths[axis] = std::min(width, most);
      result.push_back(std::move(tile));
    }
    if (width >= most) break;
  }
  return result;
}

std::vector<Tile> candidates(const Graph& graph, ir::AxisId vector_axis, std::int64_t lanes) {
  const ir::Kernel& kernel = graph.kernel;
  const Tile single{.vector_axis = vector_axis, .widths = std::vector<std::int64_t>(kernel.axes.size(), 1)};
  std::vector<Tile> tiles = with_widths({single}, kernel, vector_axis, {1, lanes, 2 * lanes, 4 * lanes});
  for (const ir::AxisId axis : reuse_axes(graph, vector_axis)) {
    tiles = with_widths(tiles, kernel, axis, {1, 2, 3, 4, 5, 6, 8, 12});
  }
  return tiles;
}

/// Each axis that ends in a narrower tile doubles the code.
double code_copies(const ir::Kernel& kernel, const Tile& tile) {
  double copies = 1;
  for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    if (divisor_of(kernel.axes[axis]) % tile.widths[axis] != 0) copies *= 2;
  }
  return copies;
}

}  // namespace

Tile choose_tile(const Graph& graph, const Target& target) {
  const ir::Kernel& kernel = graph.kernel;
  const std::int64_t lanes = register_lanes(graph, target);
  Tile best;
  double best_score = std::numeric_limits<double>::infinity();
  for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    for (Tile& tile : candidates(graph, axis, lanes)) {
      const Cost cost = Estimator(graph, tile, lanes).total();
      const bool fits =
          cost.registers <= static_cast<double>(target.vector_registers) && cost.instructions <= most_instructions;
      // However long an expression is, it may fill one register.
      const bool smallest =
          tile.widths[axis] <= lanes &&
          std::reduce(tile.widths.begin(), tile.widths.end(), std::int64_t{1}, std::multiplies()) == tile.widths[axis];
      const double score =
          cost.cycles + cycles_per_compiled_instruction * cost.instructions * code_copies(kernel, tile);
      if ((fits || smallest) && score < best_score) {
        best_score = score;
        best = std::move(tile);
        best.cycles = cost.cycles;
      }
    }
  }
  return best;
}

std::int64_t tile_count(const ir::Kernel& kernel, const Tile& tile, ir::AxisId axis) {
  return divide_up(kernel.axes[axis].value, tile.widths[axis]);
}

}  // namespace ricci::cpu
