#include "codegen/cuda/families/gemm/schedule.hpp"

#include <numeric>

#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::gemm {
namespace {

std::int64_t bytes_of(DType type) { return static_cast<std::int64_t>(ricci::size_of(type)); }

Packing packing(const Schedule& schedule, const Tiling& tiling, Packing part) {
  part.blocks = tiling.batch * part.tiles * tiling.steps;
  part.bytes = part.blocks * part.tile_lines * schedule.format.step_bytes();
  return part;
}

/// Results of 16 bits halve the passes through the slab, but each sum then needs its own copy of the body.
bool finishes_early(const Nest& nest, const Schedule& schedule) {
  return !nest.fold && nest.type() == DType::f32 && nest.outputs.size() == 1 && nest.output().element_bytes() == 2 &&
         nest.finish.is_local && nest.finish.inputs.empty() && !nest.finish.reductions.empty() &&
         schedule.tile_reals % 64 == 0 && schedule.tile_reals <= most_copies(nest.finish);
}

}  // namespace

Tiling::Tiling(const Schedule& schedule, const PerAxis& extents)
    : tile_columns(schedule.tile_reals / reals_in(schedule.product.left.value.type)),
      step_depth(slab_row_bytes / bytes_of(needed_type(schedule.product.left, schedule.format))),
      batch(volume(schedule.product.batch, extents)),
      down(round_up(divide_up(volume(schedule.product.rows, extents), tile_rows), schedule.sharers)),
      across(divide_up(volume(schedule.product.columns, extents), tile_columns)),
      steps(divide_up(volume(schedule.product.depth, extents), step_depth)) {}

Packing left_packing(const Schedule& schedule, const PerAxis& extents) {
  const Tiling tiling(schedule, extents);
  const Product& product = schedule.product;
  return packing(schedule, tiling, {product.left, product.rows, 1, slab_rows, tiling.down * tile_rows / slab_rows});
}

Packing right_packing(const Schedule& schedule, const PerAxis& extents) {
  const Tiling tiling(schedule, extents);
  const Product& product = schedule.product;
  return packing(
      schedule, tiling,
      {product.right, product.columns, reals_in(product.right.value.type), schedule.tile_reals, tiling.across});
}

std::optional<Mapping> left_mapping(const Schedule& schedule, const PerAxis& extents) {
  const Product& product = schedule.product;
  if (!is_used_as_loaded(product.left, schedule.format)) return {};
  return find_mapping(product.left.operand, product, product.rows, slab_rows, extents);
}

std::optional<Mapping> right_mapping(const Schedule& schedule, const PerAxis& extents) {
  const Product& product = schedule.product;
  if (!is_used_as_loaded(product.right, schedule.format)) return {};
  const Operand& right = product.right.operand;
  const std::int64_t share = schedule.tile_reals / schedule.sharers;
  const std::int64_t line_length = slab_row_bytes / right.element_bytes();
  const bool along_columns = runs_along(right, product.columns);
  if (along_columns && share % line_length != 0) return {};
  auto mapping = find_mapping(right, product, product.columns, along_columns ? line_length : share, extents);
  return mapping && mapping->along_lines == along_columns ? mapping : std::nullopt;
}

Slab left_slab(const Nest& nest, const Product& product) {
  const Operand& left = product.left.operand;
  const bool along_rows = runs_along(left, product.rows);
  const ir::AxisId axis = (along_rows ? product.rows : product.depth).front();
  return {left.type, along_rows, {axis, access_width(left, nest.extents, axis, 16 / left.element_bytes())}};
}

Slab result_slab(const Nest& nest, const Schedule& schedule) {
  const DType type = finishes_early(nest, schedule) ? nest.output().type : nest.type();
  const bool along_rows = !nest.fold && runs_along(nest.output(), schedule.product.rows);
  const ir::AxisId axis = (along_rows ? schedule.product.rows : schedule.product.columns).front();
  const std::int64_t most = 16 / bytes_of(type);
  return {
      type,
      along_rows,
      {axis, nest.fold ? std::gcd(nest.extents[axis], most) : access_width(nest.output(), nest.extents, axis, most)}};
}

std::int64_t shared_bytes(const Schedule& schedule, std::int64_t stages) {
  constexpr std::int64_t padded_row_bytes = slab_row_bytes + 32;
  constexpr std::int64_t barrier_bytes = 16;
  return stages * (schedule.tile_reals * schedule.format.step_bytes() + tile_rows * padded_row_bytes + barrier_bytes);
}

std::int64_t stages(const Schedule& schedule, const Target& target) {
  std::int64_t count = 8;
  while (shared_bytes(schedule, count) > target.shared_bytes) --count;
  return count;
}

}  // namespace ricci::cuda::gemm
