#include "codegen/cuda/gemm/estimate.hpp"

#include <algorithm>

#include "codegen/cuda/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::gemm {
namespace {

/// What a multiprocessor spends on each cache line that a slab's store touches.
constexpr double cycles_per_stored_line = 7;

/// The box that holds the first `count` points of one group and the first `other_count` of another.
PerAxis box_of(const Nest& nest, const Axes& group, std::int64_t count, const Axes& other, std::int64_t other_count) {
  const PerAxis box = covering(PerAxis(nest.extents.size(), 1), walk_over(group, nest.extents), count);
  return covering(box, walk_over(other, nest.extents), other_count);
}

/// An operand's runs in a tile of `elements`, if each warp's accesses cover a box like this.
Runs tile_runs(const Nest& nest, const Operand& operand, const PerAxis& box, double elements) {
  Runs runs = runs_in(operand, box, nest.extents);
  runs.count = elements * static_cast<double>(operand.element_bytes()) / static_cast<double>(runs.bytes);
  return runs;
}

}  // namespace

double pack_seconds(const Nest& nest, const Schedule& schedule, const Target& target) {
  const Product& product = schedule.product;
  const Operand& right = product.right.operand;
  const auto written = static_cast<double>(Tiling(schedule, nest.extents).packed_bytes);
  const PerAxis box = box_of(nest, product.columns, schedule.tile_columns, product.depth, step_depth);
  const Runs reads = tile_runs(nest, right, box, written / packed_element_bytes);
  return overlapped({1.05 * (right.bytes + written) / target.memory_bytes_per_second,
                     cache_seconds(reads.sector_bytes(), 0, target)});
}

double product_seconds(const Nest& nest, const Schedule& schedule, const Target& target) {
  const Product& product = schedule.product;
  const Tiling tiling(schedule, nest.extents);
  const auto jobs = static_cast<double>(tiling.tiles() * schedule.splits);
  const auto steps = static_cast<double>(divide_up(tiling.steps, schedule.splits));
  const auto columns = static_cast<double>(schedule.tile_columns);

  const Runs loads =
      tile_runs(nest, product.left.operand, box_of(nest, product.rows, slab_rows, product.depth, step_depth),
                tile_rows * step_depth);
  const bool along_rows = runs_along(nest.output(), product.rows);
  const PerAxis stored = box_of(nest, product.rows, along_rows ? slab_rows : 1, product.columns, along_rows ? 1 : 32);
  const Runs stores = tile_runs(nest, nest.output(), stored, nest.fold ? tile_rows : tile_rows * columns);
  // Blocks that ask for the same sectors at the same time share them.
  const double step_bytes = (step_depth * columns * packed_element_bytes + loads.sector_bytes()) / 2;

  // A warpgroup's twelve wgmmas take `columns / 2` cycles each, at a clock that their power draw lowers. It then has
  // other work, which the other warpgroup's turn may not be long enough to hide.
  const double turn = 1.25 * 6 * columns;
  const double step_cycles = std::max(turn + std::max(turn, 650 + 2 * columns), loads.lines() * cycles_per_line);
  // Each scheduler has two warps, whose lanes each finish half a result for each column.
  const double job_cycles = steps * step_cycles + (10 + issue_cycles(nest.finish.operations, target)) * columns;
  const PerAxis tile = covering(box_of(nest, product.rows, tile_rows, product.columns, schedule.tile_columns),
                                walk_over(product.depth, nest.extents), 4 * step_depth);
  // Tiles that run together lie apart in memory, which serves that more slowly than it does neighbouring boxes.
  return overlapped({1.17 * memory_seconds(nest, tile, target),
                     jobs * cache_seconds(steps * step_bytes, stores.ragged(), target),
                     blocks_seconds(jobs, (stores.lines() + stores.ragged()) * cycles_per_stored_line, target),
                     blocks_seconds(jobs, job_cycles, target)});
}

}  // namespace ricci::cuda::gemm
