#include "codegen/cuda/families/gemm/estimate.hpp"

#include <algorithm>

#include "codegen/cuda/families/gemm/constants.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::gemm {
namespace {

/// An operand's runs in a tile of `elements`, if each warp's accesses cover a tile like this.
Runs tile_runs(const Nest& nest, const Operand& operand, const PerAxis& tile, double elements) {
  Runs runs = runs_in(operand, tile, nest.extents);
  runs.count = elements * static_cast<double>(operand.element_bytes()) / static_cast<double>(runs.bytes);
  return runs;
}

/// What one step moves of the left factor.
Runs left_runs(const Nest& nest, const Schedule& schedule, const Tiling& tiling) {
  if (schedule.left == Feed::packed) {
    return {.bytes = schedule.tile_m() * staging_row_bytes, .alignment = staging_row_bytes};
  }
  const Product& product = schedule.product;
  return tile_runs(nest, product.left.operand, tile_of(nest, product.m, staging_rows, product.k, tiling.tile_k),
                   real(schedule.tile_m() * tiling.tile_k));
}

/// And of the right one.
Runs right_runs(const Nest& nest, const Schedule& schedule, const Tiling& tiling) {
  if (schedule.right == Feed::packed) {
    return {.bytes = schedule.tile_reals * schedule.format.step_bytes(), .alignment = staging_row_bytes};
  }
  const Product& product = schedule.product;
  return tile_runs(nest, schedule.gather ? schedule.gather->first : product.right.operand,
                   tile_of(nest, product.n, tiling.tile_n, product.k, tiling.tile_k),
                   real(schedule.siblings() * tiling.tile_n * tiling.tile_k));
}

/// What one tile stores.
Runs result_runs(const Nest& nest, const Schedule& schedule, const Tiling& tiling) {
  const StagingTile staging = result_staging(nest, schedule);
  const PerAxis tile = tile_of(nest, schedule.product.m, staging.along_m ? staging_rows : 1, schedule.product.n,
                               staging.along_m ? 1 : staging.columns());
  return tile_runs(nest, nest.output(), tile, real(schedule.tile_m() * (nest.epilogue_reduction ? 1 : tiling.tile_n)));
}

double multiplying_cycles(const Schedule& schedule) {
  const double reals = real(schedule.tile_reals);
  const Format& format = schedule.format;
  const std::int64_t products = format.slices * format.pieces * (format.pieces + 1) / 2;
  if (format.engine != Format::Engine::split) {
    return std::max(
        fitted.wgmma_slowdown * real(products * schedule.tile_groups) * reals / consumers + fitted.cycles_per_step,
        fitted.least_step_cycles);
  }
  // After its turn, a warpgroup has other work, which the other's turn may not be long enough to hide.
  const double turn = fitted.split_wgmma_slowdown * real(products) * reals / 2;
  return turn + std::max(turn, fitted.split_step_cycles + fitted.split_step_cycles_per_real * reals);
}

/// Each scheduler has a warp of each consumer, whose lanes each make half an element for each term of a step.
double widening_cycles(const Nest& nest, const Schedule& schedule, const Tiling& tiling, const Target& target) {
  if (!schedule.widened) return 0;
  const Body body = make_body(nest.kernel(), {*schedule.widened});
  return real(tiling.tile_k) *
         (fitted.cycles_per_widened_input * real(std::ssize(body.inputs)) + issue_cycles(body.operations, target));
}

/// Each scheduler has two warps, whose lanes each finish half a result for each column.
double epilogue_cycles(const Nest& nest, const Schedule& schedule, const Tiling& tiling, const Target& target) {
  const StagingTile staging = result_staging(nest, schedule);
  const double columns = real(tiling.tile_n);
  const double work = columns * issue_cycles(nest.epilogue.operations, target);
  if (nest.epilogue_reduction) {
    return fitted.cycles_per_reduced_tile + columns * fitted.cycles_per_reduced_column + work;
  }
  const double rounds = real(staging.columns()) / real(2 * staging.vector.width);
  return columns / real(staging.columns()) * (fitted.cycles_per_staging_tile + fitted.cycles_per_round * rounds) + work;
}

bool is_all_tma(const Schedule& schedule) { return schedule.left == Feed::tma && schedule.right == Feed::tma; }

/// Tiles that run together lie apart in memory, which serves that more slowly than it does neighbouring tiles. TMA asks
/// far enough ahead to lose nothing by it, so where it loads both factors only the stores count.
double scatter_slowdown(const Nest& nest, const Schedule& schedule) {
  const double read_bytes = schedule.product.left.operand.bytes + schedule.product.right.operand.bytes;
  return 1 + fitted.scatter_loss * (is_all_tma(schedule) ? std::min(2 * nest.output().bytes / read_bytes, 1.0) : 1);
}

}  // namespace

double pack_seconds(const Nest& nest, const Schedule& schedule, const Packing& packing, const Target& target) {
  const Operand& operand = packing.factor.operand;
  const std::int64_t lines = packing.tile_lines / packing.line_reals;
  const std::int64_t depth = Tiling(schedule, nest.extents).tile_k;
  const PerAxis tile = tile_of(nest, packing.lines, lines, schedule.product.k, depth);
  const Runs reads = tile_runs(nest, operand, tile, real(packing.blocks * lines * depth));
  return overlapped({fitted.pack_slowdown * (operand.bytes + real(packing.bytes)) / target.memory_bytes_per_second,
                     cache_seconds(reads.sector_bytes(), 0, target)});
}

double product_seconds(const Nest& nest, const Schedule& schedule, const Target& target) {
  const Product& product = schedule.product;
  const Tiling tiling(schedule, nest.extents);
  const double work_tiles = real(tiling.tiles() * schedule.splits);
  double steps = real(divide_up(tiling.steps, schedule.splits));
  for (const Addend& addend : schedule.companions.addends) {
    steps += real(divide_up(volume(addend.product.k, nest.extents), tiling.tile_k));
  }
  const Runs loads = left_runs(nest, schedule, tiling);
  const Runs stores = result_runs(nest, schedule, tiling);

  const double step_bytes = (right_runs(nest, schedule, tiling).sector_bytes() + loads.sector_bytes()) *
                            (is_all_tma(schedule) ? fitted.shared_tma_share : fitted.shared_sector_share);

  // Copies of the threads' own, with their arrivals, take cycles of shared memory from the tensor cores.
  const double copies =
      schedule.left != Feed::cp_async
          ? 0
          : real(schedule.tile_m() * tiling.tile_k / left_staging(nest, product).vector.width / warp_size);
  const double step_cycles =
      std::max(std::max(multiplying_cycles(schedule), widening_cycles(nest, schedule, tiling, target)) +
                   (schedule.format.engine == Format::Engine::split ? 0 : fitted.cycles_per_copy * copies),
               loads.lines() * common.cycles_per_line);
  const double main_loop = steps * step_cycles;
  const double epilogue = epilogue_cycles(nest, schedule, tiling, target);
  // In ping-pong each consumer has two turns for both, but the last epilogue has nothing to hide behind.
  const double alone = fitted.lone_epilogue_share * epilogue;
  const double work_seconds =
      schedule.plays_ping_pong()
          ? blocks_seconds(work_tiles,
                           std::max(main_loop + fitted.hidden_epilogue_share * epilogue, (main_loop + alone) / 2),
                           target) +
                std::min(alone, main_loop) / target.clock_hertz
          : blocks_seconds(work_tiles, main_loop + epilogue, target);

  const PerAxis tile = covering(tile_of(nest, product.m, schedule.tile_m(), product.n, tiling.tile_n),
                                walk_over(product.k, nest.extents), 4 * tiling.tile_k);
  const double padding_bytes =
      schedule.right != Feed::packed
          ? 0
          : std::max(real(right_packing(schedule, nest.extents).bytes) - product.right.operand.bytes, 0.0);
  return overlapped(
      {scatter_slowdown(nest, schedule) * memory_seconds(nest, tile, target) +
           padding_bytes / target.memory_bytes_per_second,
       work_tiles * cache_seconds(steps * step_bytes, stores.ragged(), target),
       blocks_seconds(work_tiles, (stores.lines() + stores.ragged()) * fitted.cycles_per_stored_line, target),
       work_seconds});
}

}  // namespace ricci::cuda::gemm
