#include "codegen/cuda/gemm/schedule.hpp"

#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::gemm {

Tiling::Tiling(const Schedule& schedule, const PerAxis& extents)
    : batch(volume(schedule.product.batch, extents)),
      down(divide_up(volume(schedule.product.rows, extents), tile_rows)),
      across(divide_up(volume(schedule.product.columns, extents), schedule.tile_columns)),
      steps(divide_up(volume(schedule.product.depth, extents), step_depth)),
      packed_bytes(batch * across * steps * schedule.tile_columns * step_depth * packed_element_bytes) {}

std::int64_t shared_bytes(const Schedule& schedule, std::int64_t stages) {
  constexpr std::int64_t slab_bytes = 2560;  // As in device/gemm_slab.cuh.
  constexpr std::int64_t barrier_bytes = 8;
  const std::int64_t right = schedule.tile_columns * step_depth * packed_element_bytes;
  return stages * (right + tile_rows / slab_rows * slab_bytes + barrier_bytes);
}

std::int64_t stages(const Schedule& schedule, const Target& target) {
  std::int64_t count = 8;
  while (shared_bytes(schedule, count) > target.shared_bytes) --count;
  return count;
}

}  // namespace ricci::cuda::gemm
