#include "codegen/cpu/blocking/instructions.hpp"

#include <cmath>
#include <span>

#include "codegen/cpu/blocking/constants.hpp"
#include "codegen/cpu/llvm/parts.hpp"
#include "codegen/cpu/nest/tile_cost.hpp"

namespace ricci::cpu::blocking {
namespace {

/// The length of the loop that a group's first axes merge into, in the core.
double merged_length(const Flow& flow, const AxisList& group, const PerAxis& cache_tile) {
  const std::optional<ir::AxisId> first = first_in(group, cache_tile);
  double length = 1;
  for (const ir::AxisId axis : group) {
    if (cache_tile[axis] == 1) continue;
    const auto continues = [&](const Operand* each) {
      return real(each->strides[axis]) == real(each->strides[*first]) * length;
    };
    if (!std::ranges::all_of(flow.direct, continues)) break;
    length *= real(cache_tile[axis]);
    if (is_ragged(flow.outline, cache_tile, axis)) break;
  }
  return length;
}

/// The loops of the core.
struct Loops {
  ir::AxisId vector_axis = 0;
  double vectors = 1;  ///< That span it.
  double depth = 1;    ///< The length of the longest loop of the sum.
  double parts = 1;    ///< Of each value.
};

/// For one register of terms, in a tile that may take rows from another axis.
double term_cycles(const Flow& flow, const Loops& loops, ir::AxisId row_axis, double most_rows) {
  const Outline& outline = flow.outline;
  const double totals = std::min(real(outline.target.vector_registers) * fitted.total_register_share / loops.parts,
                                 fitted.most_total_registers);
  const double rows = std::min(most_rows, totals / std::min(loops.vectors, 2 / loops.parts));
  const double columns = std::min({loops.vectors, totals / rows, fitted.most_tile_columns});
  double loads = 0;
  double arithmetic = outline.term_instructions;
  for (std::size_t index = 0; index < outline.factors.size(); ++index) {
    const Factor& factor = outline.factors[index];
    const double uses =
        (factor.axes.contains(loops.vector_axis) ? 1 : columns) * (factor.axes.contains(row_axis) ? 1 : rows);
    const bool is_apart = !flow.strategy.packs[index] && factor.operands.front().strides[loops.vector_axis] > 1;
    loads += loops.parts * (is_apart ? fitted.loads_per_gathered_lane * real(outline.lanes) : 1) / uses;
    if (!flow.strategy.packs[index]) arithmetic += factor.instructions / uses;
  }
  const double wait = outline.main ? latency_cycles : 1;
  return std::max(std::max(arithmetic, loads) / operations_per_cycle, wait / (rows * columns)) +
         (outline.main ? fitted.loop_exit_cycles / loops.depth : 1) / (rows * columns);
}

}  // namespace

double core_instructions(const Flow& flow, const PerAxis& cache_tile) {
  const AxisList& along = flow.strategy.groups.front();
  const ir::AxisId axis = first_in(along, cache_tile).value_or(along.front());
  const double length = merged_length(flow, along, cache_tile);
  Loops loops{.vector_axis = axis,
              .vectors = std::ceil(length / real(flow.outline.lanes)),
              .parts = static_cast<double>(part_count(flow.outline.kernel->stores.front().value.type))};
  double terms = 1;
  for (const AxisList& group : flow.strategy.groups) {
    if (!flow.is_summed[group.front()]) continue;
    terms *= volume(group, cache_tile);
    loops.depth = std::max(loops.depth, flow.is_summed[axis] ? loops.vectors : merged_length(flow, group, cache_tile));
  }
  double cycles = term_cycles(flow, loops, axis, 1);
  for (const AxisList& group : std::span(flow.strategy.groups).subspan(1)) {
    if (flow.is_summed[group.front()]) continue;
    cycles = std::min(cycles, term_cycles(flow, loops, group.front(), merged_length(flow, group, cache_tile)));
  }

  const double registers_each = loops.vectors / length;
  const bool scatters = !flow.strategy.holds_totals && flow.outline.ends.front().strides[axis] > 1;
  const double ending = loops.parts * (flow.is_summed[axis] ? fitted.cycles_per_lane_sum
                                       : scatters           ? fitted.cycles_per_scattered_result
                                                            : fitted.cycles_per_stored_vector * registers_each);
  return positions_in(cache_tile) * (registers_each * cycles + ending / terms);
}

double copy_instructions(const Flow& flow, const Operand& operand, const AxisList& order, const PerAxis& cache_tile) {
  const double lanes = real(flow.outline.lanes);
  std::int64_t common = 1;
  for (const ir::AxisId axis : order) {
    if (cache_tile[axis] > 1 && operand.strides[axis] != common) break;
    common *= cache_tile[axis];
  }
  const double streamed =
      (fitted.cycles_per_copied_vector * std::ceil(real(common) / lanes) + fitted.cycles_per_copied_run) / real(common);
  const auto length = [&](const AxisList& axes) { return real(cache_tile[first_in(axes, cache_tile).value_or(0)]); };
  const double width = std::min(std::max(length(order), length(operand.order)), lanes);
  const double transposed = fitted.cycles_per_transposed_element + fitted.cycles_per_transposed_vector / width;
  return volume(order, cache_tile) * std::min({streamed, transposed, fitted.cycles_per_single_element});
}

}  // namespace ricci::cpu::blocking
