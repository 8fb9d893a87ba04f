#include "codegen/cpu/nest/tile_cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <utility>

#include <set>
#include "codegen/cpu/llvm/parts.hpp"
#include "codegen/cpu/nest/calls.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {
namespace {

constexpr double loop_cycles = 0.5;
constexpr double loop_entry_cycles = 4;
constexpr double least_edge_share = 0.7;

// For each lane of a transposed access, whose pieces have under 16 bytes or not.
constexpr double narrow_merge_instructions = 2;
constexpr double wide_merge_instructions = 1.25;

/// What the wait for a run at an unforeseen place is worth, however long the run.
constexpr double gathered_row_instructions = 20;

/// How many elements of an access follow each other in memory within a tile.
std::int64_t run_in(const ir::Access& access, const std::vector<std::int64_t>& widths) {
  std::int64_t run = 1;
  for (ir::AxisId axis = 0; axis < widths.size();) {
    if (widths[axis] > 1 && std::abs(access.offset.coefficients[axis]) == run) {
      run *= widths[std::exchange(axis, 0)];
    } else {
      ++axis;
    }
  }
  return run;
}

/// The instructions in one step of a sweep's innermost loop.
struct Step {
  double arithmetic = 0;
  double loads = 0;
};

class Estimator {
 public:
  Estimator(const Graph& graph, const Tile& tile, const Target& target)
      : graph_(graph), kernel_(graph.kernel), tile_(tile), target_(target), width_(tile.widths[tile.vector_axis]) {}

  /// While a long pass runs, the totals of those around it may wait on the stack.
  Cost total() const {
    Cost sum;
    double short_registers = 0;
    for (const Pass& pass : graph_.passes) {
      const Cost cost = cost_of(pass);
      if (!is_long(pass)) short_registers += cost.registers;
      sum = {sum.cycles + cost.cycles, sum.instructions + cost.instructions,
             std::max(sum.registers, is_long(pass) ? cost.registers : 0)};
    }
    sum.registers += short_registers;
    for (const Nest& nest : graph_.nests) {
      const Cost cost = cost_of(nest);
      sum = {sum.cycles + cost.cycles, sum.instructions + cost.instructions, sum.registers};
    }
    return sum;
  }

 private:
  Cost cost_of(const Pass& pass) const {
    const bool across_lanes = pass.axes.contains(tile_.vector_axis);
    const double unrolling = points(pass.axes);
    Step step = step_of(pass);
    double totals = 0;
    double latency = 0;
    for (const NodeId id : pass.reductions) {
      const Node& reduction = graph_.nodes[id];
      const double own = registers(pass.varies, reduction.type) * (across_lanes ? vectors(reduction.type) : 1);
      const auto parts = static_cast<double>(part_count(reduction.type));
      const auto& total = std::get<Total>(reduction.operation);
      if (!total.is_fused) {
        step.arithmetic += own * unrolling * instructions_in(total.combiner, reduction.type, target_);
      }
      totals += own * parts;
      latency = std::max(latency, latency_cycles * parts * unrolling);
    }
    const double cycles = std::max(std::max(step.arithmetic, step.loads) / operations_per_cycle + loop_cycles, latency);
    const double epilogue =
        across_lanes ? 2 * (totals + points(pass.varies) * std::log2(static_cast<double>(width_))) : 0;
    double longest = 1;
    for (const ir::AxisId axis : pass.axes) longest = std::max(longest, tiles({axis}));
    return {((cycles + loop_entry_cycles / longest) * tiles(pass.axes) + epilogue) * tiles(pass.repeats),
            step.arithmetic + step.loads + epilogue, totals + operand_registers(pass) * std::min(unrolling, 2.0)};
  }

  /// Beside the totals, registers hold all that one term's loads give, but only one point of the largest's at a time.
  double operand_registers(const Pass& pass) const {
    double sum = 0;
    double most_saved = 0;
    for (const NodeId id : pass.nodes) {
      const Node& node = graph_.nodes[id];
      if (!load_of(node) || !meet(node.varies, pass.axes)) continue;
      Axes axes = node.varies;
      std::erase_if(axes, [&](ir::AxisId axis) { return pass.axes.contains(axis); });
      const auto parts = static_cast<double>(part_count(node.type));
      if (std::ranges::includes(axes, pass.varies)) continue;
      const double held = registers(axes, node.type) * parts;
      sum += held;
      most_saved = std::max(most_saved, held - held / points(axes));
    }
    return sum - most_saved;
  }

  Cost cost_of(const Nest& nest) const {
    const auto [arithmetic, loads] = step_of(nest);
    double stores = 0;
    for (const std::size_t store : nest.stores) stores += memory_instructions(kernel_.stores[store].access);
    const double cycles = stores + (loads + arithmetic) / operations_per_cycle + 2 * loop_cycles;
    return {cycles * tiles(nest.axes), stores + loads + arithmetic, 0};
  }

  Step step_of(const Sweep& sweep) const {
    Step step;
    std::set<std::pair<NodeId, std::int64_t>> fetched;
    for (const NodeId id : sweep.nodes) {
      const Node& node = graph_.nodes[id];
      if (!meet(node.varies, sweep.axes) || graph_.interior.value_of(id)) continue;
      if (const auto* function = std::get_if<ir::Function>(&node.operation)) {
        const DType type = *function == ir::Function::cast ? node.type : working_type(graph_, node);
        // A call that is the same in all lanes is made for only one.
        const bool is_single = !node.varies.contains(tile_.vector_axis) && is_scalar_call(*function, type, target_);
        step.arithmetic += registers(node.varies, type) * instructions_in(*function, type, target_) /
                           (is_single ? static_cast<double>(lanes_in(type, target_)) : 1);
      } else if (const auto* loaded = std::get_if<ir::Loaded>(&node.operation)) {
        step.loads += memory_instructions(kernel_.loads[loaded->load]) * unfetched_share(id, fetched);
      } else if (std::holds_alternative<ir::Dag::Guarded>(node.operation)) {
        step.loads += guarded_load_instructions(node);
        if (is_gathered_row(graph_, node, tile_.vector_axis)) {
          step.loads += gathered_row_instructions * points(node.varies);
        }
      }
    }
    return step;
  }

  /// The share of a load's points whose elements no other load of its stencil has read yet.
  double unfetched_share(NodeId id, std::set<std::pair<NodeId, std::int64_t>>& fetched) const {
    const auto leader = graph_.leaders.find(id);
    if (leader == graph_.leaders.end()) return 1;
    const ir::Affine& offset = kernel_.loads[*load_of(graph_.nodes[id])].offset;
    std::vector<std::int64_t> offsets = {offset.constant};
    for (const ir::AxisId axis : graph_.nodes[id].varies) {
      if (axis == tile_.vector_axis) continue;
      for (const std::int64_t first : std::vector(offsets)) {
        for (std::int64_t step = 1; step < tile_.widths[axis]; ++step) {
          offsets.push_back(first + step * offset.coefficients[axis]);
        }
      }
    }
    const std::size_t earlier = fetched.size();
    for (const std::int64_t each : offsets) fetched.emplace(leader->second, each);
    return static_cast<double>(fetched.size() - earlier) / static_cast<double>(offsets.size());
  }

  /// A broadcast is one instruction, and a dense vector one a register, but for the pieces of a last one that is not
  /// full. Any other takes one for each lane and set of neighbours, and shuffles.
  double memory_instructions(const ir::Access& access) const {
    const std::vector<std::int64_t>& strides = access.offset.coefficients;
    const DType type = kernel_.buffers[access.buffer].type;
    const auto parts = static_cast<double>(part_count(type));
    const std::int64_t stride = std::abs(strides[tile_.vector_axis]);
    double points = 1;
    for (ir::AxisId axis = 0; axis < strides.size(); ++axis) {
      if (axis != tile_.vector_axis && strides[axis] != 0) points *= static_cast<double>(tile_.widths[axis]);
    }
    if (stride == 0 || width_ == 1) return points * parts;
    const double pieces = std::max(std::popcount(static_cast<std::uint64_t>(width_ % lanes_in(type, target_))) - 1, 0);
    if (stride == 1) return points * (vectors(type) * parts * parts + 2 * pieces);

    const std::int64_t run = run_in(access, tile_.widths);
    const std::int64_t most = most_neighbours(type);
    const std::int64_t count = run / most + std::popcount(static_cast<std::uint64_t>(run % most));
    const auto sets = static_cast<double>(count);
    const double side = parts * static_cast<double>(run) / sets;
    const double merges =
        side * static_cast<double>(size_of(type)) / parts < 16 ? narrow_merge_instructions : wide_merge_instructions;
    return points * (merges * static_cast<double>(width_) * sets / static_cast<double>(run) +
                     vectors(type) * parts * std::log2(side));
  }

  /// A mask and a load for each register if the elements are neighbours, and otherwise for each element.
  double guarded_load_instructions(const Node& node) const {
    const NodeId shift = node.arguments[1];
    const bool is_dense = kernel_.loads[*load_of(node)].offset.coefficients[tile_.vector_axis] == 1 &&
                          (graph_.interior.value_of(shift) || !graph_.nodes[shift].varies.contains(tile_.vector_axis));
    const bool is_gather = node.varies.contains(tile_.vector_axis) && !is_dense;
    return 2 * registers(node.varies, node.type) * (is_gather ? static_cast<double>(width_) / vectors(node.type) : 1) *
           static_cast<double>(part_count(node.type));
  }

  /// The registers that span the tile's vector axis.
  double vectors(DType type) const { return static_cast<double>(divide_up(width_, lanes_in(type, target_))); }

  /// The copies of something that varies along these axes, which the tile is unrolled into.
  double points(const Axes& axes) const {
    double count = 1;
    for (const ir::AxisId axis : axes) count *= axis == tile_.vector_axis ? 1 : static_cast<double>(tile_.widths[axis]);
    return count;
  }

  /// How many hold one part of a value that varies along these axes, over the whole tile.
  double registers(const Axes& axes, DType type) const {
    return points(axes) * (axes.contains(tile_.vector_axis) ? vectors(type) : 1);
  }

  double tiles(const Axes& axes) const {
    double count = 1;
    for (const ir::AxisId axis : axes) {
      // An edge takes time for what it has, but for some of a whole tile's at least.
      const std::int64_t width = tile_.widths[axis];
      const std::int64_t edge = std::max<std::int64_t>(edge_width(graph_, tile_, axis), 1);
      const std::int64_t extent = kernel_.axes[axis].value;
      const auto share_of = [&](std::int64_t filled) {
        if (axis == tile_.vector_axis) filled = std::min(round_up(filled, target_.vector_bytes / 4), width);
        return std::max(static_cast<double>(filled) / static_cast<double>(width), least_edge_share);
      };
      const auto covering = [&](std::int64_t length, std::int64_t left_over) {
        return static_cast<double>(length - left_over) / static_cast<double>(width) +
               static_cast<double>(divide_up(left_over, edge)) * share_of(edge);
      };
      // An axis of any length leaves half a tile, on average.
      const bool is_open = graph_.lengths[axis].empty() && edge_width(graph_, tile_, axis) > 0;
      const double on_average =
          has_half_edge(graph_, tile_, axis)
              ? static_cast<double>(2 * extent + tile_.edge_lanes) / static_cast<double>(2 * width)
              : covering(extent, width / 2);
      count *= std::lerp(covering(extent, extent % width), on_average, is_open ? ragged_share(graph_, axis) : 0);
    }
    return count;
  }

  const Graph& graph_;
  const ir::Kernel& kernel_;
  const Tile& tile_;
  const Target& target_;
  std::int64_t width_;
};

}  // namespace

Cost cost_of(const Graph& graph, const Tile& tile, const Target& target) {
  return Estimator(graph, tile, target).total();
}

}  // namespace ricci::cpu
