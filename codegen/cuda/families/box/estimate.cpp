#include "codegen/cuda/families/box/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "codegen/cuda/families/box/constants.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/model/streaming.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

/// What one block asks of each unit of its multiprocessor.
struct Demand {
  double instructions = 0;   ///< Issued for warps.
  double access_cycles = 0;  ///< Of the unit that serves shared memory and the L1 cache.
  double tensor_cycles = 0;
  double sector_bytes = 0;
  double ragged_runs = 0;
  double l1_lines = 0;  ///< That loads bring into the L1 cache.

  void add(const Demand& more, double times) {
    instructions += times * more.instructions;
    access_cycles += times * more.access_cycles;
    tensor_cycles += times * more.tensor_cycles;
    sector_bytes += times * more.sector_bytes;
    l1_lines += times * more.l1_lines;
  }
};

double words_of(const SharedTile& shared_tile) { return real(divide_up(shared_tile.operand->element_bytes(), 4)); }

double warp_accesses(const SharedTile& shared_tile) {
  return real(divide_up(size_of(shared_tile.threads), warp_size) * size_of(shared_tile.rounds));
}

/// How many of the axes a position in the tile must be divided into.
double digits(const Axes& axes, const Schedule& schedule) {
  return real(std::ranges::count_if(axes, [&](ir::AxisId axis) { return schedule.choice.tile[axis] > 1; }));
}

Demand copy_demand(const Task& task, const Schedule& schedule, const SharedTile& shared_tile, bool is_store) {
  const Runs runs = runs_in(*shared_tile.operand, schedule.choice.tile, task.nest->extents);
  const double accesses = warp_accesses(shared_tile);
  return {.instructions = fitted.copy_instructions_per_access * accesses,
          .access_cycles = runs.lines() * (is_store ? fitted.cycles_per_stored_line : common.cycles_per_line) +
                           std::max(accesses, real(shared_tile.bytes) / 128),
          .sector_bytes = runs.sector_bytes(),
          .ragged_runs = runs.ragged(),
          .l1_lines = !is_store && shared_tile.width * shared_tile.operand->element_bytes() < 16 ? runs.lines() : 0};
}

/// For the whole block: a stencil's loads, which bring a halo around the tile.
Demand stencil_demand(const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  const Axes& order = task.staged.order;
  const Runs runs = runs_in(largest_input(nest), schedule.choice.tile, nest.extents);
  const double loads = real(std::ssize(nest.epilogue.inputs) + std::ssize(nest.epilogue.direct));
  const double accesses = warp_accesses(schedule.inputs.front());
  const double halo = shifted_copies(nest, largest_input(nest), {}) - 1;  // Its rows, around a tile of one.
  double copies = real(std::ssize(nest.inputs));
  for (const ir::AxisId axis : std::span(order).subspan(1)) {
    copies += halo / real((std::ssize(order) - 1) * schedule.choice.tile[axis]);
  }
  return {.instructions = (loads + 1) * accesses,
          .access_cycles = loads * runs.lines() * common.cycles_per_line + accesses,
          .sector_bytes = copies * runs.sector_bytes(),
          .l1_lines = copies * runs.lines()};
}

/// A warp's reading of both factors for one step, given how many loads that takes of each.
Demand reading_demand(const Schedule& schedule, double left, double right) {
  return {.instructions = fitted.step_instructions,
          .access_cycles = left * schedule.inputs[0].conflicts * words_of(schedule.inputs[0]) +
                           right * schedule.inputs[1].conflicts * words_of(schedule.inputs[1])};
}

/// For one warp and one step.
Demand plain_demand(const Task& task, const Schedule& schedule) {
  const Engine& engine = schedule.engine;
  const double turns = real(volume(task.product.k, schedule.choice.tile));
  const double left = turns * real(engine.rows_each);
  const double right = turns * real(engine.columns_each);
  const double products = turns * real(engine.rows_each * engine.columns_each);
  Demand demand = reading_demand(schedule, left, right);
  demand.instructions += left * task.left_cycles + right * task.right_cycles;
  // A long loop is not unrolled whole, so it works out its depth as it goes.
  const double depth_work = products > fitted.most_unrolled_products
                                ? fitted.loop_instructions_per_digit * turns * (digits(task.product.k, schedule) - 1)
                                : 0;
  demand.instructions += left + right + std::max(depth_work, 0.0) + products * task.term_cycles;
  return demand;
}

/// The same on the tensor cores.
Demand tensor_demand(const Task& task, const Schedule& schedule) {
  const Engine& engine = schedule.engine;
  const Unit& unit = task.unit;
  const auto loads = [&](const SharedTile& factor) { return real(has_pairs(task, factor) ? 1 : unit.packing()); };
  const double turns = real(divide_up(volume(task.product.k, schedule.choice.tile), unit.depth()));
  const double left = turns * real(4 * engine.rows_each) * loads(schedule.inputs[0]);
  const double right = turns * real(2 * engine.columns_each) * loads(schedule.inputs[1]);
  const double products = turns * real(engine.rows_each * engine.columns_each);
  Demand demand = reading_demand(schedule, left, right);
  demand.tensor_cycles = products * tile_cycles(unit, task.settings->target);
  if (unit.element == DType::f64) {
    demand.tensor_cycles += drifts(task, schedule) ? fitted.f64_drifting_step_cycles : fitted.f64_step_cycles;
  }
  if (unit.packing() == 1) demand.instructions += left * task.left_cycles + right * task.right_cycles;

  const double sums = real(sums_each(task, engine)) * (unit.is_complex ? 2 : 1);
  demand.instructions += products * real(unit.instructions());
  if (unit.element == DType::f32) {
    // Each part of a factor is split, and each part of a sum is checked and added.
    const double afresh = unit.is_complex && unit.passes > 1 ? turns : 0;
    const auto split = [](std::int64_t parts) {
      return fitted.instructions_per_split_load + fitted.instructions_per_split_part * real(parts);
    };
    demand.instructions += left * split(unit.left_parts) + right * split(unit.right_parts) +
                           (fitted.instructions_per_split_sum + afresh) * sums;
  } else {
    demand.instructions += fitted.instructions_per_load * (left + right) + (unit.sums_in_place ? 0 : sums);
  }
  return demand;
}

/// For the whole block: working out the results, with what that reads from global memory.
Demand epilogue_demand(const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  const double results = nest.epilogue_reduction
                             ? real(schedule.choice.threads / warp_size * sums_each(task, schedule.engine))
                             : warp_accesses(schedule.output) * real(schedule.output.width);
  Demand demand{.instructions = results * task.epilogue_cycles};
  for (const DirectLoad& direct : nest.epilogue.direct) {
    demand.add({fitted.instructions_per_direct_load, common.cycles_per_line}, results * direct.times);
  }
  if (task.engine == EngineKind::none) return demand;
  for (const std::size_t load : nest.epilogue.inputs) {
    const Runs runs = runs_in(nest.loads[load], schedule.choice.tile, nest.extents);
    demand.add({.instructions = results * fitted.instructions_per_input_element,
                .access_cycles = runs.lines() * common.cycles_per_line},
               1);
  }
  return demand;
}

/// For the whole block: getting the results into the output's order.
Demand result_demand(const Task& task, const Schedule& schedule) {
  const SharedTile& output = schedule.output;
  Demand demand;
  if (task.engine == EngineKind::none) {
    for (const SharedTile& input : schedule.inputs) {
      demand.add({1, input.conflicts * words_of(input)}, warp_accesses(output) * real(output.width));
    }
    return demand;
  }
  const double warps = real(schedule.choice.threads / warp_size);
  const double lines =
      real(schedule.engine.rows_each + schedule.engine.columns_each) * (task.engine == EngineKind::tensor ? 2 : 1);
  if (task.nest->epilogue_reduction) {
    demand.add({fitted.reduction_instructions + fitted.reduction_instructions_per_line * lines,
                fitted.reduction_cycles_per_line * lines},
               warps);
  } else {
    demand.add({fitted.instructions_per_staged_sum, output.conflicts * words_of(output)},
               warps * real(sums_each(task, schedule.engine)));
  }
  demand.add({fitted.instructions_per_line_digit * lines * digits(task.nest->parallel, schedule)}, warps);
  return demand;
}

double burst_slowdown(const Task& task, const Schedule& schedule) {
  if (task.engine != EngineKind::none) return 1 / fitted.burst_efficiency;
  return 1 + fitted.burst_loss_per_byte * real(schedule.output.bytes);
}

/// By how much tiles multiply the work, if each dynamic extent leaves as little as it can for its last tile.
double overhang(const Nest& nest, const PerAxis& tile) {
  double factor = 1;
  for (ir::AxisId axis = 0; axis < tile.size(); ++axis) {
    if (nest.is_dynamic(axis)) {
      factor *= 1 + real(tile[axis] - std::gcd(tile[axis], nest.quanta[axis])) / real(nest.extents[axis]);
    }
  }
  return factor;
}

}  // namespace

double estimate_seconds(const Task& task, const Schedule& schedule) {
  const Nest& nest = *task.nest;
  const Target& target = task.settings->target;
  const double warps = real(schedule.choice.threads / warp_size);
  const double steps = real(schedule.steps);

  Demand stage;
  for (const SharedTile& input : schedule.inputs) {
    stage.add(
        input.operand == &task.staged ? stencil_demand(task, schedule) : copy_demand(task, schedule, input, false), 1);
  }
  const Demand store = nest.epilogue_reduction ? Demand{} : copy_demand(task, schedule, schedule.output, true);
  Demand demand{.instructions = warps * (fitted.setup_instructions +
                                         fitted.setup_instructions_per_digit *
                                             (digits(nest.parallel, schedule) + digits(nest.summed, schedule)))};
  demand.add(stage, steps);
  if (task.engine == EngineKind::plain) demand.add(plain_demand(task, schedule), warps * steps);
  if (task.engine == EngineKind::tensor) demand.add(tensor_demand(task, schedule), warps * steps);
  demand.add(result_demand(task, schedule), 1);
  demand.add(epilogue_demand(task, schedule), 1);
  demand.add(store, real(std::ssize(nest.outputs)));

  // Warps that do not divide among the four schedulers leave some of them short of work.
  const double imbalance = 1 + fitted.imbalance_share * (4 * std::ceil(warps / 4) / warps - 1);
  demand.instructions *= imbalance;
  demand.tensor_cycles *= imbalance;

  // Within a block, only the later stages' copies overlap with arithmetic.
  const double issue_rate = std::min(fitted.block_instructions_per_cycle, warps * fitted.warp_instructions_per_cycle);
  const bool is_f64 = task.unit.element == DType::f64;
  const double pauses = is_f64 && !drifts(task, schedule) ? (steps - 1) * stage.instructions / issue_rate : 0;
  const double busy = std::max({demand.instructions / issue_rate, demand.access_cycles, demand.tensor_cycles + pauses});
  const double load = stage.sector_bytes / common.load_bytes_per_cycle;
  const double ahead = real(std::max<std::int64_t>(schedule.choice.stages - 1, 1));
  const double later_loads = (steps - 1) * std::max(load, (common.memory_latency_cycles + load) / ahead);
  const double lifetime = common.memory_latency_cycles + load + std::max(busy, later_loads + busy / steps) +
                          store.sector_bytes / common.store_bytes_per_cycle;

  const double blocks = real(schedule.tiles * schedule.splits);
  const std::optional<Mirror> mirror = mirror_of(task, schedule.choice.tile);
  // Blocks that are paced by the tensor cores ask for some sectors at about the same time, and share them.
  const double loaded_bytes = steps * stage.sector_bytes * (is_f64 && steps > 4 ? fitted.shared_sector_share : 1);
  const std::int64_t resident = resident_blocks(task, schedule);
  // An epilogue reduction's partial results are written here, and read by the routine that follows.
  const double partial_seconds = real(schedule.parts - 1) * nest.output().bytes / target.memory_bytes_per_second;
  const double waste = overhang(nest, schedule.choice.tile);
  const auto seconds_of = [&](double cycles) { return waste * blocks_seconds(blocks, cycles, target); };
  return 2 * partial_seconds +
         overlapped({memory_seconds(nest, schedule.choice.tile, target, mirror) * burst_slowdown(task, schedule),
                     blocks * cache_seconds(loaded_bytes, store.ragged_runs, target),
                     seconds_of(demand.instructions / common.instructions_per_cycle), seconds_of(demand.access_cycles),
                     seconds_of(demand.tensor_cycles),
                     seconds_of(l1_cycles(demand.l1_lines, shared_bytes(task, schedule), resident, target)),
                     waste * blocks_seconds(blocks, lifetime, target, resident)});
}

double total_seconds(const Task& task, const Schedule& schedule) {
  const double part_seconds = task.nest->output().bytes / task.settings->target.memory_bytes_per_second;
  return estimate_seconds(task, schedule) + (schedule.splits > 1 ? real(schedule.splits) * part_seconds : 0);
}

}  // namespace ricci::cuda::box
