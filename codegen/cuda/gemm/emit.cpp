#include "codegen/cuda/gemm/emit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/cuda/assembly.hpp"
#include "codegen/cuda/source.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda::gemm {
namespace {

/// The widest access along a group's fastest axis.
VectorAccess access_along(const Operand& operand, const Axes& group, const Nest& nest, std::int64_t most) {
  return {group.empty() ? 1 : access_width(operand, nest.extents, group.front(), most)};
}

void describe_right(Source& source, const Nest& nest, const Schedule& schedule) {
  const Product& product = schedule.product;
  source.input("Right", product.right.operand, access_along(product.right.operand, product.depth, nest, 8))
      .flag("along_depth", runs_along(product.right.operand, product.depth))
      .factor(product.right);
  source.groups(product, nest.extents);
  source.problem().number("tile_columns", schedule.tile_columns);
}

}  // namespace

codegen::Routine emit_pack(const Nest& nest, const Schedule& schedule, std::int64_t packed) {
  const Tiling tiling(schedule, nest.extents);
  Source source(nest, "gemm_pack");
  describe_right(source, nest, schedule);
  source.scratch("packed", packed, true);
  return source.routine(
      "gemm",
      fmt::format("packs {} as 3 bf16 pieces, {} columns to a tile", schedule.product.right.operand.pointer,
                  schedule.tile_columns),
      {.blocks = tiling.batch * tiling.across * tiling.steps, .threads = static_cast<int>(4 * schedule.tile_columns)},
      1);
}

codegen::Routine emit_product(const Nest& nest, const Schedule& schedule, std::int64_t packed, const Target& target) {
  const Product& product = schedule.product;
  const Tiling tiling(schedule, nest.extents);
  const std::int64_t ring = stages(schedule, target);
  Source source(nest, "gemm");

  // The left factor and the output each go through slabs, whose lines follow their fastest axes.
  const auto slab_access = [&](const Operand& operand, const Axes& across) {
    return access_along(operand, runs_along(operand, product.rows) ? product.rows : across, nest, 4);
  };
  const Operand& left = product.left.operand;
  source.input("Left", left, slab_access(left, product.depth)).flag("along_rows", runs_along(left, product.rows));
  describe_right(source, nest, schedule);
  source.output(nest.output, slab_access(nest.output, product.columns))
      .flag("along_rows", runs_along(nest.output, product.rows));
  source.scratch("packed", packed, false);
  source.finish();
  source.problem()
      .number("stages", ring)
      .number("band", std::min<std::int64_t>(tiling.down, tiling.across > 12 ? 12 : 1))
      .number("splits", schedule.splits)
      .number("split_stride", split_stride(nest, schedule.splits));
  return source.routine(
      "gemm",
      fmt::format("wgmma on 3 bf16 pieces, streams {}, tile {}x{}x{}, {} stages, sum in {}", left.pointer, tile_rows,
                  schedule.tile_columns, step_depth, ring, counted(schedule.splits, "part")),
      {.blocks = tiling.tiles() * schedule.splits,
       .threads = threads,
       .shared_bytes = static_cast<int>(shared_bytes(schedule, ring)),
       .blocks_per_multiprocessor = 1},
      1);
}

}  // namespace ricci::cuda::gemm
