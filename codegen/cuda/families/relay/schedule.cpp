#include "codegen/cuda/families/relay/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "codegen/cuda/families/relay/constants.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::relay {
namespace {

constexpr std::int64_t step_lines = 2 * turn_length;

std::vector<const Reduction*> all_reductions(const Relay& relay) {
  std::vector<const Reduction*> all = {&relay.weighting};
  for (const Reduction& reduction : relay.reductions) all.push_back(&reduction);
  return all;
}

/// An estimate, for each thread. For each tile it has fragments of both left factors, both kinds of sums, and two rows
/// of totals and of what the bodies read.
std::int64_t registers_of(const Relay& relay, const Schedule& schedule) {
  std::int64_t row_bytes = 0;
  for (const Reduction* reduction : all_reductions(relay)) {
    row_bytes += static_cast<std::int64_t>(ricci::size_of(reduction->body.values.front().type));
  }
  for (const std::size_t load : relay.weighting.body.inputs) {
    const Operand& input = relay.nest->loads[load];
    row_bytes += input.element_bytes() * (among(input.order, relay.swept).empty() ? 1 : run_length);
  }
  return 64 + schedule.row_tiles * (schedule.left.length / 4 + schedule.last.length / 2 + 24 + row_bytes / 2);
}

/// What one block asks of its multiprocessor.
struct Demand {
  double instructions = 0;
  double access_cycles = 0;
  double sector_bytes = 0;
};

void add_copies(Demand& demand, const Relay& relay, const SharedTile& shared_tile, double times) {
  const Runs runs =
      runs_in(*shared_tile.operand,
              tile_of(*relay.nest, shared_tile.lines, shared_tile.line_count, shared_tile.places, shared_tile.length),
              relay.nest->extents);
  const double accesses = real(shared_tile.line_count * shared_tile.length / shared_tile.width) / warp_size;
  demand.instructions += times * fitted.instructions_per_copy * accesses;
  demand.access_cycles +=
      times * (std::max(runs.lines(), accesses) * common.cycles_per_line + real(shared_tile.bytes()) / 128);
  demand.sector_bytes += times * runs.sector_bytes();
}

/// For a body on `turns` runs of each lane of a warp, along `group`.
void add_body(Demand& demand, const Relay& relay, const Body& body, const Axes& group, double turns,
              const Target& target) {
  demand.instructions += turns * run_length * (issue_cycles(body.operations, target) + 1);
  for (const std::size_t load : body.inputs) {
    const Runs runs =
        runs_in(relay.nest->loads[load], tile_of(*relay.nest, relay.m, 8, group, turn_length), relay.nest->extents);
    demand.instructions += turns * fitted.instructions_per_input_run;
    demand.access_cycles += turns * runs.lines() * common.cycles_per_line;
    demand.sector_bytes += turns * runs.sector_bytes();
  }
  for (const DirectLoad& direct : body.direct) {
    demand.access_cycles += turns * run_length * direct.times * fitted.cycles_per_direct_load;
  }
}

double estimate_seconds(const Relay& relay, const Schedule& schedule, const Target& target) {
  const Nest& nest = *relay.nest;
  const double steps = real(schedule.steps);
  const auto sweeps = static_cast<double>(relay.sweeps);
  const double warp_turns = real(schedule.warps * step_lines / turn_length) * steps;
  const double rows = real(2 * schedule.row_tiles);

  Demand demand;
  add_copies(demand, relay, schedule.left, 1);
  add_copies(demand, relay, schedule.right, sweeps * steps);
  add_copies(demand, relay, schedule.last, steps);
  for (const Reduction* reduction : all_reductions(relay)) {
    add_body(demand, relay, reduction->body, relay.swept, warp_turns * rows, target);
  }
  add_body(demand, relay, relay.epilogue, relay.n, real(schedule.warps * schedule.last.length / turn_length) * rows,
           target);

  // Each ldmatrix reads 512 bytes, which feed two products for each tile of rows.
  const double reads = warp_turns * (sweeps * real(schedule.left.length) + real(schedule.last.length)) / 8;
  const double products = reads * rows;
  demand.access_cycles += fitted.cycles_per_ldmatrix * reads;
  demand.instructions += reads + products;
  const double tensor_cycles =
      products * 2 * 16 * 8 * 8 / (target.tf32_flops_per_second / target.multiprocessors / target.clock_hertz);

  // A warp's bodies wait for its products, so the two overlap only as far as other warps fill in.
  const double issue_cycles = demand.instructions / common.instructions_per_cycle;
  const double crowding = std::max(1.0, real(schedule.warps * schedule.resident) / 4);
  const double busy = std::max(tensor_cycles, issue_cycles) + std::min(tensor_cycles, issue_cycles) / crowding;
  const double ahead = real(schedule.stages - 1);
  // In each turn, a warp waits for what its bodies read.
  const auto reads_memory = [&](const Reduction* reduction) { return !uncached_inputs(relay, *reduction).empty(); };
  const double waits = std::ranges::any_of(all_reductions(relay), reads_memory)
                           ? fitted.latencies_per_reading_turn * warp_turns / real(schedule.warps)
                           : 0;
  const double lifetime =
      std::max(busy, sweeps * steps * common.memory_latency_cycles / ahead * fitted.latencies_per_step) +
      (waits + sweeps + 1) * common.memory_latency_cycles;

  const PerAxis tile =
      covering(tile_of(*relay.nest, relay.m, schedule.left.line_count, relay.swept, step_lines),
               walk_over(joined(relay.n, relay.k), nest.extents), volume(relay.n, nest.extents) * schedule.left.length);
  const double blocks = real(schedule.blocks);
  return overlapped({fitted.memory_slowdown * memory_seconds(nest, tile, target),
                     blocks * cache_seconds(demand.sector_bytes, 0, target),
                     blocks_seconds(blocks, demand.access_cycles, target), blocks_seconds(blocks, busy, target),
                     blocks_seconds(blocks, lifetime, target, schedule.resident)});
}

std::optional<Schedule> complete(const Relay& relay, Schedule schedule, std::int64_t tile_n, const Target& target) {
  const PerAxis& extents = relay.nest->extents;
  const auto shared_tile = [&](std::string_view name, const Operand* operand, const Axes& lines, const Axes& places,
                               std::int64_t count, std::int64_t length) {
    return SharedTile{name, operand, lines, places, count, length, access_width(*operand, extents, places.front(), 8)};
  };
  const std::int64_t depth = round_up(volume(relay.k, extents), 16);
  const std::int64_t tile_m = 16 * schedule.row_tiles * schedule.warps;
  schedule.left = shared_tile("Left", relay.left, relay.m, relay.k, tile_m, depth);
  schedule.right = shared_tile("Right", relay.right, relay.swept, relay.k, step_lines, depth);
  schedule.last = shared_tile("Last", relay.last, relay.swept, relay.n, step_lines, tile_n);
  schedule.blocks = volume(relay.batch, extents) * divide_up(volume(relay.m, extents), tile_m) *
                    divide_up(volume(relay.n, extents), tile_n);
  schedule.steps = divide_up(volume(relay.swept, extents), step_lines);

  const auto is_heavy = [&](const Reduction* reduction) {
    return most_copies(reduction->body) < 2 * schedule.row_tiles * run_length;
  };
  if (std::ranges::any_of(all_reductions(relay), is_heavy)) return {};
  if (most_copies(relay.epilogue) < schedule.row_tiles * tile_n / 2) return {};
  schedule.resident = std::min(blocks_by_shared_memory(schedule.shared_bytes(), target),
                               warps_by_registers(registers_of(relay, schedule)) / schedule.warps);
  if (schedule.resident == 0) return {};
  schedule.seconds = estimate_seconds(relay, schedule, target);
  return schedule;
}

}  // namespace

VectorShape vector_along(const Axes& group, const PerAxis& extents) {
  return {group.front(), std::gcd(extents[group.front()], run_length)};
}

std::vector<std::size_t> uncached_inputs(const Relay& relay, const Reduction& reduction) {
  return uncached_inputs(*relay.nest, reduction.body, joined(joined(relay.batch, relay.m), relay.swept));
}

std::vector<Schedule> schedules_for(const Relay& relay, const Target& target) {
  const std::int64_t widest = std::min<std::int64_t>(volume(relay.n, relay.nest->extents) + turn_length - 1, 256);
  std::vector<Schedule> schedules;
  for (std::int64_t columns = turn_length; columns <= widest; columns += turn_length) {
    for (const std::int64_t warps : {4, 8}) {
      for (const auto& [row_tiles, stages] : {std::pair(1, 2), std::pair(1, 3), std::pair(2, 2), std::pair(2, 3)}) {
        if (const auto schedule = complete(relay, {warps, row_tiles, stages}, columns, target)) {
          schedules.push_back(*schedule);
        }
      }
    }
  }
  return schedules;
}

}  // namespace ricci::cuda::relay
