#include "codegen/cuda/gemm/schedule.hpp"

#include <algorithm>

#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::gemm {

Tiling::Tiling(const Schedule& schedule, const PerAxis& extents)
    : batch(volume(schedule.product.batch, extents)),
      down(divide_up(volume(schedule.product.rows, extents), tile_rows)),
      across(divide_up(volume(schedule.product.columns, extents), schedule.tile_columns)),
      steps(divide_up(volume(schedule.product.depth, extents), step_depth)),
      packed_bytes(batch * across * steps * schedule.tile_columns * step_depth * packed_element_bytes) {}

bool runs_along(const Operand& operand, const Axes& group) {
  return !group.empty() && operand.is_led_by(group.front());
}

std::int64_t stage_bytes(const Schedule& schedule) {
  // As in device/gemm_feeder.cuh, where each line of a slab is padded by 4 elements.
  const std::int64_t line_length = runs_along(schedule.product.left.operand, schedule.product.depth) ? step_depth : 16;
  const std::int64_t slabs = tile_rows * step_depth / line_length * (line_length + 4) * 4;
  return schedule.tile_columns * step_depth * packed_element_bytes + slabs + 16;
}

std::int64_t stages(const Schedule& schedule, const Target& target) {
  constexpr std::int64_t reserved_bytes = 1024;  // For each block, by the driver.
  const std::int64_t room = (target.shared_bytes + reserved_bytes) / schedule.resident - reserved_bytes;
  return std::min<std::int64_t>(room / stage_bytes(schedule), 8);
}

}  // namespace ricci::cuda::gemm
