#include "codegen/cuda/gemm/estimate.hpp"

#include <algorithm>

#include "codegen/cuda/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::gemm {
namespace {

/// The box that holds the first `count` points of one group and the first `other_count` of another.
PerAxis box_of(const Nest& nest, const Axes& group, std::int64_t count, const Axes& other, std::int64_t other_count) {
  const PerAxis box = covering(PerAxis(nest.extents.size(), 1), walk_over(group, nest.extents), count);
  return covering(box, walk_over(other, nest.extents), other_count);
}

/// The sectors that move for each byte that is wanted, if a warp's instruction covers this box.
double sector_waste(const Operand& operand, const PerAxis& box) {
  const Runs runs = runs_in(operand, box);
  return runs.sector_bytes() / (runs.count * runs.bytes);
}

}  // namespace

double pack_seconds(const Nest& nest, const Schedule& schedule, const Target& target) {
  const Product& product = schedule.product;
  const Operand& right = product.right.operand;
  const double read = bytes_of(right, nest.extents);
  const auto written = static_cast<double>(Tiling(schedule, nest.extents).packed_bytes);
  const PerAxis box = box_of(nest, product.columns, schedule.tile_columns, product.depth, step_depth);
  return overlapped({1.1 * (read + written) / target.memory_bytes_per_second,
                     (read * sector_waste(right, box) + written) / target.cache_bytes_per_second});
}

double product_seconds(const Nest& nest, const Schedule& schedule, const Target& target) {
  const Product& product = schedule.product;
  const Operand& left = product.left.operand;
  const Tiling tiling(schedule, nest.extents);
  const auto jobs = static_cast<double>(tiling.tiles() * schedule.splits);
  const auto steps = static_cast<double>(divide_up(tiling.steps, schedule.splits));
  const auto columns = static_cast<double>(schedule.tile_columns);

  const PerAxis slab = box_of(nest, product.rows, 16, product.depth, step_depth);
  const bool along_rows = runs_along(nest.output, product.rows);
  const PerAxis store = box_of(nest, product.rows, along_rows ? 16 : 8, product.columns, along_rows ? 4 : 16);
  const double output_bytes = tile_rows * columns * static_cast<double>(nest.output.element_bytes());
  const double step_bytes = step_depth * (columns * packed_element_bytes + tile_rows * 4 * sector_waste(left, slab));
  const double cache_bytes = jobs * (steps * step_bytes + 2 * output_bytes * sector_waste(nest.output, store));

  // Twelve wgmmas for each of two warpgroups take `columns / 2` cycles each, at a clock that their power draw lowers.
  const double tensor_cycles = 1.15 * 12 * columns * steps;
  const double lifetime = steps * (600 + 7 * columns) + 300 + 6 * columns;
  const PerAxis tile = covering(box_of(nest, product.rows, tile_rows, product.columns, schedule.tile_columns),
                                walk_over(product.depth, nest.extents), 4 * step_depth);
  return overlapped({memory_seconds(nest, tile, target), 0.5 * cache_bytes / target.cache_bytes_per_second,
                     std::max(blocks_seconds(jobs, tensor_cycles, target),
                              blocks_seconds(jobs, lifetime, target, schedule.resident))});
}

}  // namespace ricci::cuda::gemm
