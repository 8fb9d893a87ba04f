#include "codegen/cuda/families/box/padding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <utility>

#include "codegen/cuda/families/box/constants.hpp"
#include "codegen/cuda/model/banks.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::box {
namespace {

/// One instruction of a warp.
struct WarpAccess {
  /// The offset of a lane's first element under some strides. The second argument picks one of a few sample warps.
  std::function<std::int64_t(std::int64_t, std::int64_t, const PerAxis&)> offset;
  std::int64_t width = 1;
};

constexpr std::int64_t samples = 3;

/// The offsets of the lanes of each sample warp.
using LaneOffsets = std::array<std::int64_t, samples * warp_size>;

LaneOffsets lane_offsets(const WarpAccess& access, const PerAxis& strides) {
  LaneOffsets offsets{};
  for (std::int64_t i = 0; i < std::ssize(offsets); ++i) {
    offsets.at(i) = access.offset(i % warp_size, i / warp_size, strides);
  }
  return offsets;
}

/// The cycles that the banks need for accesses of `width` elements, over the fewest possible. They serve 128 bytes'
/// worth of lanes at once, and one such group of each sample stands for all.
double conflicts_of(const LaneOffsets& offsets, std::int64_t width, const SharedTile& shared_tile) {
  const std::int64_t element_bytes = shared_tile.operand->element_bytes();
  const int shift = std::countr_zero(static_cast<std::uint64_t>(std::max(bank_bytes, width * element_bytes)));
  const std::int64_t lanes = wavefront_bytes >> shift;
  std::int64_t cycles = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    std::array<std::int64_t, warp_size> units{};
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      units.at(lane) = offsets.at(sample * warp_size + (sample * lanes + lane) % warp_size) * element_bytes >> shift;
    }
    cycles += serving_cycles(std::span(units).first(lanes), std::int64_t{1} << shift);
  }
  return static_cast<double>(cycles) / samples;
}

/// The accesses of threads that take the points of `owner`'s copy.
WarpAccess copy_access(const SharedTile& owner, std::int64_t width) {
  return {[threads = owner.threads](std::int64_t lane, std::int64_t sample, const PerAxis& strides) {
            return offset_at(threads, (sample * warp_size + lane) % size_of(threads), strides);
          },
          width};
}

/// The accesses to a fragment of mma.sync: each quad takes one of `lines`, and its lanes every `step`-th of `places`.
WarpAccess fragment_access(const Walk& lines, const Walk& places, std::int64_t step) {
  return {[=](std::int64_t lane, std::int64_t sample, const PerAxis& strides) {
    return offset_at(lines, (8 * sample + lane / 4) % size_of(lines), strides) +
           offset_at(places, (4 * sample + lane % 4) * step % size_of(places), strides);
  }};
}

/// The accesses of the plain engine. An operand has no stride on the group that it lacks.
WarpAccess grid_access(const Walk& batch, const Walk& rows, const Walk& columns, const Engine& engine) {
  return {[=](std::int64_t lane, std::int64_t sample, const PerAxis& strides) {
    const std::int64_t thread = sample * warp_size + lane;
    return offset_at(columns, thread % engine.column_groups, strides) +
           offset_at(rows, thread / engine.column_groups % engine.row_groups, strides) +
           offset_at(batch, thread / (engine.column_groups * engine.row_groups), strides);
  }};
}

void apply_padding(SharedTile& shared_tile, const PerAxis& tile, const PerAxis& padding) {
  std::int64_t size = 1;
  for (const ir::AxisId axis : shared_tile.axes) {
    if (tile[axis] == 1) continue;
    shared_tile.strides[axis] = size + padding[axis];
    size = shared_tile.strides[axis] * tile[axis];
  }
  shared_tile.bytes = round_up(size * shared_tile.operand->element_bytes(), 16);
}

/// How an access's offsets move as one axis is padded, which is in step with the padding.
struct Drift {
  LaneOffsets unpadded;
  LaneOffsets padded_by_one;

  LaneOffsets at(std::int64_t padding) const {
    LaneOffsets offsets{};
    std::ranges::transform(unpadded, padded_by_one, offsets.begin(),
                           [&](std::int64_t a, std::int64_t b) { return a + padding * (b - a); });
    return offsets;
  }
};

/// The padding of one axis that best trades conflicts in `use`, and in the shared tile's own copy, against size.
std::int64_t best_padding(SharedTile shared_tile, const PerAxis& tile, PerAxis padding, ir::AxisId axis,
                          const WarpAccess& use) {
  const WarpAccess copy = copy_access(shared_tile, shared_tile.width);
  SharedTile wider = shared_tile;
  padding[axis] = 0;
  apply_padding(shared_tile, tile, padding);
  padding[axis] = 1;
  apply_padding(wider, tile, padding);
  const Drift uses{lane_offsets(use, shared_tile.strides), lane_offsets(use, wider.strides)};
  const Drift copies{lane_offsets(copy, shared_tile.strides), lane_offsets(copy, wider.strides)};
  if (uses.unpadded == uses.padded_by_one) return 0;

  const std::int64_t period = std::min(wavefront_bytes / shared_tile.operand->element_bytes(), 16 * shared_tile.width);
  std::pair<double, std::int64_t> best(std::numeric_limits<double>::infinity(), 0);
  for (std::int64_t amount = 0; amount < period; ++amount) {
    if (amount % shared_tile.width > (axis == shared_tile.skewed_axis ? 1 : 0)) continue;
    const double growth =
        fitted.growth_weight * static_cast<double>(amount) / static_cast<double>(shared_tile.strides[axis]);
    if (growth + (1 + fitted.copy_conflict_weight) >= best.first) break;  // Not even no conflicts would do.
    best = std::min(best, {growth + conflicts_of(uses.at(amount), use.width, shared_tile) +
                               conflicts_of(copies.at(amount), copy.width, shared_tile) * fitted.copy_conflict_weight,
                           amount});
  }
  return best.second;
}

void measure(SharedTile& shared_tile, const WarpAccess& use) {
  shared_tile.conflicts = conflicts_of(lane_offsets(use, shared_tile.strides), use.width, shared_tile);
}

/// Descends one axis at a time.
void pad(SharedTile& shared_tile, const PerAxis& tile, const WarpAccess& use) {
  PerAxis padding(tile.size());
  measure(shared_tile, use);
  for (int pass = 0; pass < 2; ++pass) {
    const PerAxis before = padding;
    for (const ir::AxisId axis : shared_tile.axes) {
      if (shared_tile.conflicts == 1) return;
      if (tile[axis] == 1 || shared_tile.strides[axis] == 1) continue;
      padding[axis] = best_padding(shared_tile, tile, padding, axis, use);
      apply_padding(shared_tile, tile, padding);
      measure(shared_tile, use);
    }
    if (padding == before) return;
  }
}

/// The schedule after `treat` has had each shared tile, with the access that the engine makes to it.
Schedule treated(const Task& task, Schedule schedule,
                 const std::function<void(SharedTile&, const WarpAccess&)>& treat) {
  const PerAxis& tile = schedule.choice.tile;
  if (task.engine == EngineKind::none) {
    for (SharedTile& input : schedule.inputs) {
      const SharedTile& output = schedule.output;
      if (input.width > 1 && output.width % input.width == 0) input.skewed_axis = output.axes.front();
      treat(input, copy_access(output, lies_like(input, output) ? input.width : 1));
    }
    return schedule;
  }
  const Walk rows = walk_over(task.product.m, tile);
  const Walk columns = walk_over(task.product.n, tile);
  const Walk depth = walk_over(task.product.k, tile);
  const bool tensor = task.engine == EngineKind::tensor;
  const WarpAccess grid = grid_access(walk_over(task.product.batch, tile), rows, columns, schedule.engine);
  for (const auto& [shared_tile, lines] :
       {std::pair(&schedule.inputs.front(), &rows), std::pair(&schedule.inputs.back(), &columns)}) {
    WarpAccess fragment = fragment_access(*lines, depth, task.unit.packing());
    fragment.width = has_pairs(task, *shared_tile) ? 2 : 1;
    treat(*shared_tile, tensor ? fragment : grid);
  }
  if (!task.nest->epilogue_reduction) treat(schedule.output, tensor ? fragment_access(rows, columns, 2) : grid);
  return schedule;
}

}  // namespace

bool lies_like(const SharedTile& input, const SharedTile& output) {
  return input.width > 1 && input.width <= output.width && input.axes.front() == output.axes.front();
}

Schedule pad_shared_tiles(const Task& task, const Schedule& schedule) {
  Schedule padded = treated(task, schedule, [&](SharedTile& shared_tile, const WarpAccess& use) {
    pad(shared_tile, schedule.choice.tile, use);
  });
  while (resident_blocks(task, padded) == 0 && padded.choice.stages > 2) --padded.choice.stages;
  return resident_blocks(task, padded) > 0 ? padded : treated(task, schedule, measure);
}

}  // namespace ricci::cuda::box
