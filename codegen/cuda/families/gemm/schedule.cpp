#include "codegen/cuda/families/gemm/schedule.hpp"

#include <numeric>

#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::gemm {
namespace {

std::int64_t bytes_of(DType type) { return static_cast<std::int64_t>(ricci::size_of(type)); }

/// No less than the size, rounded up to a multiple.
ir::Size at_least_rounded(const ir::Size& size, std::int64_t multiple) {
  return size.is_static() ? round_up(size.value, multiple) : size + (multiple - std::gcd(multiple, divisor_of(size)));
}

Packing packing(const Schedule& schedule, const PerAxis& extents, Packing part) {
  const Tiling tiling(schedule, extents);
  const std::int64_t tiles = divide_up(volume(part.lines, extents) * part.line_reals, part.tile_lines);
  part.blocks = tiling.batch * round_up(tiles, part.tile_multiple) * tiling.steps;
  part.bytes = part.blocks * part.tile_lines * schedule.format.step_bytes();
  return part;
}

/// Results of 16 bits halve the passes through the staging tile, but each sum then needs its own copy of the body.
bool has_early_epilogue(const Nest& nest, const Schedule& schedule) {
  return !nest.epilogue_reduction && nest.type() == DType::f32 && nest.outputs.size() == 1 &&
         nest.output().element_bytes() == 2 && nest.epilogue.is_local && nest.epilogue.inputs.empty() &&
         !nest.epilogue.reductions.empty() && schedule.tile_reals % (64 * schedule.siblings()) == 0 &&
         schedule.tile_reals <= most_copies(nest.epilogue) * schedule.siblings() * schedule.siblings();
}

}  // namespace

Schedule of_addend(Schedule schedule, const Addend& addend) {
  Product& product = schedule.product;
  product.left = addend.product.left;
  product.right = addend.product.right;
  product.k = ordered_as(product.left.operand, addend.product.k);
  return schedule;
}

Schedule of_sibling(Schedule schedule) {
  schedule.product.right = schedule.companions.sibling.value();
  return schedule;
}

Tiling::Tiling(const Schedule& schedule, const PerAxis& extents)
    : tile_n(schedule.tile_reals / schedule.siblings() / reals_in(schedule.product.left.value.type)),
      tile_k(schedule.format.step_reals() / reals_in(needed_type(schedule.product.left, schedule.format))),
      batch(volume(schedule.product.batch, extents)),
      m_tiles(round_up(divide_up(volume(schedule.product.m, extents), schedule.tile_m()), schedule.cluster_size)),
      n_tiles(divide_up(volume(schedule.product.n, extents), tile_n)),
      steps(divide_up(volume(schedule.product.k, extents), tile_k)) {}

Packing left_packing(const Schedule& schedule, const PerAxis& extents) {
  const Product& product = schedule.product;
  return packing(schedule, extents,
                 {product.left, product.m, 1, staging_rows, schedule.cluster_size * schedule.tile_groups});
}

Packing right_packing(const Schedule& schedule, const PerAxis& extents) {
  const Product& product = schedule.product;
  return packing(schedule, extents,
                 {product.right, product.n, reals_in(product.right.value.type), schedule.tile_reals});
}

ir::Size packed_bytes(const Packing& packing, const Schedule& schedule, const Nest& nest) {
  const ir::Kernel& kernel = nest.kernel();
  const std::int64_t tile_k = Tiling(schedule, nest.extents).tile_k;
  const ir::Size lines = exact_volume(packing.lines, kernel) * packing.line_reals;
  return at_least_rounded(lines, packing.tile_lines * packing.tile_multiple) *
         at_least_rounded(exact_volume(schedule.product.k, kernel), tile_k) *
         exact_volume(schedule.product.batch, kernel) * (schedule.format.step_bytes() / tile_k);
}

std::optional<TmaLayout> left_tma_layout(const Schedule& schedule, const ir::Kernel& kernel) {
  const Product& product = schedule.product;
  if (!schedule.widened && !is_used_as_loaded(product.left, schedule.format)) return {};
  return find_tma_layout(product.left.operand, {product.batch, product.m, product.k}, staging_rows, kernel);
}

std::optional<TmaLayout> right_tma_layout(const Schedule& schedule, const ir::Kernel& kernel) {
  const Product& product = schedule.product;
  if (!schedule.gather && !is_used_as_loaded(product.right, schedule.format)) return {};
  const Operand& right = schedule.gather ? schedule.gather->first : product.right.operand;
  const std::int64_t share = schedule.tile_reals / std::max<std::int64_t>(schedule.cluster_size, schedule.siblings());
  const std::int64_t line_length = staging_row_bytes / right.element_bytes();
  const bool along_n = runs_along(right, product.n);
  if (along_n && share % line_length != 0) return {};
  auto layout = find_tma_layout(right, {product.batch, product.n, product.k}, along_n ? line_length : share, kernel);
  if (!layout || layout->along_lines != along_n) return {};
  return schedule.gather ? stacked(*layout, schedule.gather->stride * right.element_bytes()) : layout;
}

StagingTile left_staging(const Nest& nest, const Product& product) {
  const Operand& left = product.left.operand;
  const bool along_m = runs_along(left, product.m);
  const ir::AxisId axis = (along_m ? product.m : product.k).front();
  return {left.type, along_m, {axis, access_width(left, nest.extents, axis, 16 / left.element_bytes())}};
}

StagingTile result_staging(const Nest& nest, const Schedule& schedule) {
  const bool is_early = has_early_epilogue(nest, schedule);
  const DType type = is_early ? nest.output().type : nest.type();
  const std::int64_t fields = is_early ? 1 : schedule.siblings();
  const bool along_m = !nest.epilogue_reduction && runs_along(nest.output(), schedule.product.m);
  const ir::AxisId axis = (along_m ? schedule.product.m : schedule.product.n).front();
  const std::int64_t most = 16 / fields / bytes_of(type);
  return {type,
          along_m,
          {axis, nest.epilogue_reduction ? std::gcd(nest.quanta[axis], most)
                                         : access_width(nest.output(), nest.extents, axis, most)},
          fields};
}

std::int64_t shared_bytes(const Schedule& schedule, std::int64_t stages) {
  constexpr std::int64_t staging_bytes = staging_rows * (staging_row_bytes + 32);
  constexpr std::int64_t barrier_bytes = 16;
  const std::int64_t stage = schedule.tile_reals * schedule.format.step_bytes() + barrier_bytes;
  if (!schedule.plays_ping_pong()) return stages * (stage + consumers * staging_bytes);
  return consumers * staging_bytes +
         stages * (stage + (schedule.left == Feed::cp_async ? staging_bytes : staging_rows * staging_row_bytes));
}

std::int64_t stages(const Schedule& schedule, const Target& target) {
  std::int64_t count = 8;
  while (shared_bytes(schedule, count) > target.shared_bytes) --count;
  return count;
}

}  // namespace ricci::cuda::gemm
