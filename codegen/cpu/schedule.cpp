#include "codegen/cpu/schedule.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cpu {
namespace {

constexpr double line_bytes = 64;
constexpr double shortest_block = 256;  // Terms, so that adding up the blocks costs next to nothing.
constexpr double task_cycles = 3e4;     // Several times what it takes to wake a thread.
constexpr double most_tasks = 1024;

/// The cache lines of an access that are new after one step along `axis`, if a step covers `spans` of the axes.
double new_lines(const ir::Kernel& kernel, const ir::Access& access, const std::vector<std::int64_t>& spans,
                 ir::AxisId axis) {
  const auto element_bytes = static_cast<double>(size_of(kernel.buffers[access.buffer].type));
  const auto stride_lines = [&](ir::AxisId along) {
    return std::abs(static_cast<double>(access.offset.coefficients[along])) * element_bytes / line_bytes;
  };
  double lines = 1;
  for (ir::AxisId other = 0; other < spans.size(); ++other) {
    lines *= std::max(1.0, static_cast<double>(spans[other]) * std::min(1.0, stride_lines(other)));
  }
  return lines * std::min(1.0, static_cast<double>(spans[axis]) * stride_lines(axis));
}

/// Puts innermost the axes whose steps bring the least into the cache. Ties keep their order, which is the store's.
std::vector<ir::AxisId> order_loops(const ir::Kernel& kernel, const Tile& tile, std::vector<ir::AxisId> axes,
                                    const std::vector<std::int64_t>& spans) {
  std::vector<double> traffic(kernel.axes.size());
  for (const ir::AxisId axis : axes) {
    for (const ir::Access& load : kernel.loads) traffic[axis] += new_lines(kernel, load, spans, axis);
    for (const ir::Store& store : kernel.stores) traffic[axis] += new_lines(kernel, store.access, spans, axis);
  }
  // An axis of one tile needs no loop, and would waste the innermost place.
  std::ranges::stable_sort(axes, std::greater(), [&](ir::AxisId axis) {
    return std::pair(tile_count(kernel, tile, axis) == 1, traffic[axis]);
  });
  return axes;
}

/// Blocks hold about the square root of the number of terms, which makes both levels of the sum equally short.
StageLoops stage_loops(const ir::Kernel& kernel, const Tile& tile, const ir::Stage& stage) {
  StageLoops loops{.order = order_loops(kernel, tile, stage.axes, tile.widths)};
  const auto tiles = [&](ir::AxisId axis) { return static_cast<double>(tile_count(kernel, tile, axis)); };
  double terms = 1;
  for (const ir::AxisId axis : loops.order) terms *= tiles(axis);
  double room = std::max(shortest_block, std::sqrt(terms));
  for (const ir::AxisId axis : std::views::reverse(loops.order)) {
    if (tiles(axis) > room) {
      loops.blocked_axis = axis;
      loops.block_tiles = static_cast<std::int64_t>(room);
      break;
    }
    room /= tiles(axis);
  }
  return loops;
}

void divide_into_tasks(const ir::Kernel& kernel, Schedule& schedule) {
  std::int64_t tiles = 1;
  for (const ir::AxisId axis : schedule.order) tiles *= tile_count(kernel, schedule.tile, axis);
  const std::int64_t row_tiles = tile_count(kernel, schedule.tile, schedule.order.back());
  const auto wanted = static_cast<std::int64_t>(std::clamp(schedule.tile.cycles / task_cycles, 1.0, most_tasks));
  const std::int64_t task_tiles = divide_up(tiles, wanted);
  schedule.run_tiles = divide_up(row_tiles, divide_up(row_tiles, task_tiles));
  schedule.runs = tiles / row_tiles * divide_up(row_tiles, schedule.run_tiles);
  schedule.task_runs = divide_up(schedule.runs, wanted);
  schedule.tasks = divide_up(schedule.runs, schedule.task_runs);
}

}  // namespace

Schedule choose_schedule(const ir::Kernel& kernel, const Target& target) {
  Schedule schedule{.tile = choose_tile(kernel, target)};
  std::vector<std::int64_t> spans = schedule.tile.widths;
  for (const ir::Stage& stage : kernel.stages) {
    schedule.stages.push_back(stage_loops(kernel, schedule.tile, stage));
    for (const ir::AxisId axis : stage.axes) spans[axis] = kernel.axes[axis].value;
  }
  schedule.order = order_loops(kernel, schedule.tile, ir::parallel_axes(kernel), spans);
  divide_into_tasks(kernel, schedule);
  return schedule;
}

std::string to_string(const Schedule& schedule) {
  return fmt::format("vectors along axis {}, tile {}, {}", schedule.tile.vector_axis,
                     fmt::join(schedule.tile.widths, "x"), counted(schedule.tasks, "task"));
}

}  // namespace ricci::cpu
