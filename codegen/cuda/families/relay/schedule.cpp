#include "codegen/cuda/families/relay/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::relay {
namespace {

constexpr std::int64_t element_bytes = 2;
constexpr std::int64_t barrier_bytes = 8;

/// What a consumer's thread needs beside the registers of its products.
constexpr std::int64_t spare_registers = 32;

/// A part of a split sweep has at least this many.
constexpr std::int64_t least_steps = 4;

std::int64_t bytes_of(const SharedTile& tile, Engine engine) {
  return tile.line_count * (engine == Engine::mma ? (tile.length + 8) * element_bytes
                                                  : round_up(tile.length * element_bytes, line_bytes));
}

std::int64_t lay_out(std::vector<SharedTile>& tiles, Engine engine) {
  std::int64_t end = 0;
  for (SharedTile& tile : tiles) tile.start = std::exchange(end, end + bytes_of(tile, engine));
  return end;
}

/// Whether two tiles of swept lines hold the same elements in the same places.
bool are_alike(const Relay& relay, const SharedTile& a, const SharedTile& b) {
  const std::optional<Operand>& one = a.factor.operand;
  const std::optional<Operand>& other = b.factor.operand;
  const auto match = [&](ir::AxisId own, ir::AxisId its) {
    return relay.nest.extents[own] == relay.nest.extents[its] && one->strides[own] == other->strides[its];
  };
  const Axes outer = joined(relay.swept, relay.batch);
  return one && other && one->buffer == other->buffer && one->start == other->start &&
         std::ranges::equal(joined(a.places, outer), joined(b.places, outer), match);
}

/// An estimate, for each thread. For each tile it has fragments of both kinds of left factors, both kinds of sums, and
/// two rows of totals and of what the bodies read.
std::int64_t mma_registers(const Relay& relay, const Schedule& schedule, const Tiling& tiling) {
  std::int64_t each = std::ssize(relay.weightings) * (schedule.tile_n / 2 + 8);
  for (const SharedTile& tile : tiling.held) each += tile.length / 4 + 16;
  std::int64_t row_bytes = 0;
  for (const Sweep& sweep : relay.sweeps) {
    for (const ir::Scalar& term : sweep.masked.terms.values) {
      row_bytes += static_cast<std::int64_t>(ricci::size_of(term.type));
    }
    for (const std::size_t load : joined(sweep.masked.peak.inputs, sweep.masked.terms.inputs)) {
      const Operand& input = relay.nest.loads[load];
      if (sweep.multiplies) {
        row_bytes += input.element_bytes() * (among(input.order, relay.swept).empty() ? 1 : schedule.run());
      }
    }
  }
  return 64 + schedule.row_tiles * (each + row_bytes / 2);
}

/// The weights take the place of the scores.
std::int64_t product_registers(const Relay& relay, const Schedule& schedule) {
  const std::int64_t weightings = std::ssize(relay.weightings);
  return (weightings * schedule.tile_n + std::max(std::ssize(relay.scores), weightings) * schedule.step_size) / 2 +
         (schedule.overlaps ? weightings * schedule.step_size / 4 : 0) +
         4 * std::ranges::count(relay.weightings, true, &Reduction::is_scaled);
}

/// Whether a body would have too many copies in the code.
bool is_too_heavy(const Relay& relay, const Schedule& schedule) {
  const std::int64_t columns = schedule.engine == Engine::mma ? turn_length : schedule.step_size;
  const auto is_heavy = [&](const Sweep& sweep) {
    return std::min(most_copies(sweep.full.peak), most_copies(sweep.full.terms)) < schedule.row_tiles * columns / 4;
  };
  return std::ranges::any_of(relay.sweeps, is_heavy) ||
         (!relay.n.empty() && most_copies(relay.epilogue) < schedule.row_tiles * schedule.tile_n / 8);
}

/// Gives it its stages, if it has none yet, and its blocks. Returns whether it fits.
bool complete(Schedule& schedule, const Relay& relay, const Target& target, std::int64_t scratch_limit) {
  constexpr std::int64_t most_stages = 4;
  const Tiling tiling(relay, schedule);
  if (schedule.engine == Engine::mma) {
    schedule.resident = std::min(blocks_by_shared_memory(tiling.shared_bytes, target),
                                 warps_by_registers(mma_registers(relay, schedule, tiling)) / schedule.warps);
  } else {
    const std::int64_t spare = target.shared_bytes - tiling.shared_bytes;
    if (spare < 0 || product_registers(relay, schedule) + spare_registers > consumer_registers(schedule)) return false;
    const auto is_box = [&](const SharedTile& tile) { return tma_layout_of(relay, tile).has_value(); };
    if (!std::ranges::all_of(tiling.held, is_box)) return false;
    schedule.stages = std::min(schedule.stages + spare / (tiling.stage_bytes + barrier_bytes), most_stages);
  }
  if (relay.sweeps.size() == 1) {
    const std::int64_t wanted = std::min({target.multiprocessors * schedule.resident / tiling.items,
                                          tiling.steps / least_steps, scratch_limit / part_bytes(relay)});
    schedule.splits = divide_up(tiling.steps, divide_up(tiling.steps, std::max<std::int64_t>(wanted, 1)));
  }
  return schedule.resident > 0 && !is_too_heavy(relay, schedule);
}

std::vector<Schedule> drafts_for(const Relay& relay, Engine engine, std::int64_t tile_n) {
  std::vector<Schedule> drafts;
  if (engine == Engine::mma) {
    for (const std::int64_t warps : {4, 8}) {
      for (const auto& [row_tiles, stages] : {std::pair(1, 2), std::pair(1, 3), std::pair(2, 2), std::pair(2, 3)}) {
        drafts.push_back({.warps = warps, .row_tiles = row_tiles, .tile_n = tile_n, .stages = stages});
      }
    }
    return drafts;
  }
  for (const std::int64_t step_size : {128, 64, 32}) {
    for (const std::int64_t warps : {8, 12, 16}) {
      drafts.push_back({engine, warps, 1, step_size, tile_n, 2});
      if (!relay.weightings.empty()) drafts.push_back({engine, warps, 1, step_size, tile_n, 3, true});
    }
  }
  return drafts;
}

}  // namespace

Tiling::Tiling(const Relay& relay, const Schedule& schedule) {
  const PerAxis& extents = relay.nest.extents;
  const std::int64_t across = divide_up(volume(relay.n, extents), schedule.tile_n);
  const auto stream = [&](const SharedTile& tile) -> std::size_t {
    for (SharedTile& other : streamed) {
      if ((across > 1 && other.is_scored != tile.is_scored) || !are_alike(relay, tile, other)) continue;
      other.length = std::max(other.length, tile.length);
      return &other - streamed.data();
    }
    streamed.push_back(tile);
    return streamed.size() - 1;
  };
  for (const Score& score : relay.scores) {
    const std::int64_t depth = round_up(volume(score.k, extents), 16);
    held.push_back({score.left, relay.m, score.k, schedule.tile_m(), depth, true});
    rights.push_back(stream({score.right, relay.swept, score.k, schedule.step_size, depth, true}));
  }
  for (const Reduction& weighting : relay.weightings) {
    lasts.push_back(stream({weighting.last.value(), relay.swept, relay.n, schedule.step_size, schedule.tile_n}));
  }
  held_bytes = lay_out(held, schedule.engine);
  stage_bytes = lay_out(streamed, schedule.engine);
  const std::int64_t barriers = schedule.engine == Engine::wgmma ? schedule.stages + 1 : 0;
  shared_bytes = held_bytes + schedule.stages * stage_bytes + barriers * barrier_bytes;

  down = divide_up(volume(relay.m, extents), schedule.tile_m());
  steps = divide_up(volume(relay.swept, extents), schedule.step_size);
  tiles = volume(relay.batch, extents) * down * across;
  const auto follows_rows = [&](const ir::Scalar& mask) {
    return !among(relay.m, varying_axes(relay.nest.kernel(), mask)).empty();
  };
  pairs_tiles = std::ranges::any_of(relay.masks, follows_rows);
  items = pairs_tiles ? tiles / down * divide_up(down, 2) : tiles;
}

std::int64_t consumer_registers(const Schedule& schedule) {
  // A block has what its threads start with, in multiples of 8, and the producers keep 24.
  const std::int64_t groups = schedule.consumers() + 1;
  return (512 / groups / 8 * 8 * groups - 24) / schedule.consumers() / 8 * 8;
}

std::optional<TmaLayout> tma_layout_of(const Relay& relay, const SharedTile& tile) {
  if (!tile.factor.operand) return std::nullopt;
  const std::optional<TmaLayout> layout = find_tma_layout(*tile.factor.operand, {relay.batch, tile.lines, tile.places},
                                                          tile.line_count, relay.nest.kernel());
  return layout && !layout->along_lines ? layout : std::nullopt;
}

ir::TileTests step_tests(const Relay& relay, const Schedule& schedule) {
  const PerAxis& extents = relay.nest.extents;
  PerAxis tile(extents.size(), 1);
  for (const auto& [group, count] :
       {std::pair(relay.m, schedule.tile_m()), std::pair(relay.swept, schedule.step_size)}) {
    if (group.size() == 1 || extents[group.front()] % count == 0) {
      tile[group.front()] = std::min(count, extents[group.front()]);
    } else {
      for (const ir::AxisId axis : group) tile[axis] = extents[axis];
    }
  }
  return test_tiles(relay.nest.kernel(), relay.masks, tile);
}

VectorShape vector_along(const Axes& group, const PerAxis& extents, std::int64_t run) {
  return group.empty() ? VectorShape{} : VectorShape{group.front(), std::gcd(extents[group.front()], run)};
}

std::vector<Schedule> schedules_for(const Relay& relay, Engine engine, const Target& target,
                                    std::int64_t scratch_limit) {
  const std::int64_t widest = std::min<std::int64_t>(volume(relay.n, relay.nest.extents) + turn_length - 1, 256);
  std::vector<Schedule> schedules;
  for (std::int64_t columns = turn_length; columns <= widest; columns += turn_length) {
    for (Schedule& schedule : drafts_for(relay, engine, columns)) {
      if (complete(schedule, relay, target, scratch_limit)) schedules.push_back(schedule);
    }
  }
  return schedules;
}

std::int64_t part_bytes(const Relay& relay) {
  const PerAxis& extents = relay.nest.extents;
  const std::int64_t rows = volume(joined(relay.batch, relay.m), extents);
  const auto bytes = [](std::int64_t count, DType type) {
    return round_up(count * static_cast<std::int64_t>(ricci::size_of(type)), compiler::workspace_alignment);
  };
  const Sweep& sweep = relay.sweeps.front();
  std::int64_t total = std::ssize(relay.weightings) * bytes(rows * volume(relay.n, extents), DType::f32);
  for (const Reduction& rider : sweep.riders) total += bytes(rows, rider.term.type);
  return total + (sweep.peak ? bytes(rows, DType::f32) : 0);
}

}  // namespace ricci::cuda::relay
