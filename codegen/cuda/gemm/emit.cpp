#include "codegen/cuda/gemm/emit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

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
  source.factor("Right", product.right, access_along(product.right.operand, product.depth, nest, 8))
      .flag("along_depth", runs_along(product.right.operand, product.depth));
  source.groups(product, nest.extents);
  source.problem().number("tile_columns", schedule.tile_columns);
}

/// The results go through slabs, whose lines follow the output's fastest axis, or the axis that is folded.
void describe_results(Source& source, const Nest& nest, const Product& product) {
  const bool along_rows = !nest.fold && runs_along(nest.output(), product.rows);
  const ir::AxisId axis = (along_rows ? product.rows : product.columns).front();
  const std::int64_t width =
      nest.fold ? std::gcd<std::int64_t>(nest.extents[axis], 4) : access_width(nest.output(), nest.extents, axis, 4);
  source.finish({axis, width});
  if (nest.fold) source.include("gemm_fold.cuh");
  source.part("Tile").number("width", width).flag("along_rows", along_rows);
  source.problem().type("Sink", nest.fold ? "FoldingSink<Problem>" : "StoringSink<Problem>");
}

}  // namespace

codegen::Routine emit_pack(const Nest& nest, const Schedule& schedule, std::int64_t packed) {
  const Tiling tiling(schedule, nest.extents);
  Source source(nest, "gemm_pack");
  describe_right(source, nest, schedule);
  source.scratch("packed", packed, true);
  return source.routine(
      "gemm",
      fmt::format("packs {} as 3 bf16 pieces, {} columns to a tile",
                  argument_name(nest.kernel(), schedule.product.right.operand.buffer), schedule.tile_columns),
      {.blocks = tiling.batch * tiling.across * tiling.steps, .threads = static_cast<int>(4 * schedule.tile_columns)},
      1);
}

codegen::Routine emit_product(const Nest& nest, const Schedule& schedule, std::int64_t packed, const Target& target) {
  const Product& product = schedule.product;
  const Tiling tiling(schedule, nest.extents);
  const std::int64_t ring = stages(schedule, target);
  Source source(nest, "gemm");

  // The left factor comes in through slabs, whose lines follow its fastest axis.
  const Operand& left = product.left.operand;
  const bool along_rows = runs_along(left, product.rows);
  source.factor("Left", product.left, access_along(left, along_rows ? product.rows : product.depth, nest, 4))
      .flag("along_rows", along_rows);
  describe_right(source, nest, schedule);
  describe_results(source, nest, product);
  source.scratch("packed", packed, false);
  const std::int64_t parts = nest.fold ? tiling.across : schedule.splits;
  source.problem()
      .number("stages", ring)
      .number("band", std::min<std::int64_t>(tiling.down, tiling.across > 12 ? 12 : 1))
      .number("splits", schedule.splits)
      .number("split_stride", split_stride(nest, parts));
  return source.routine("gemm",
                        fmt::format("wgmma on 3 bf16 pieces, streams {}, tile {}x{}x{}, {} stages, {} in {}",
                                    argument_name(nest.kernel(), left.buffer), tile_rows, schedule.tile_columns,
                                    step_depth, ring, nest.fold ? "folded" : "sum", counted(parts, "part")),
                        {.blocks = tiling.tiles() * schedule.splits,
                         .threads = threads,
                         .shared_bytes = static_cast<int>(shared_bytes(schedule, ring)),
                         .blocks_per_multiprocessor = 1},
                        1);
}

}  // namespace ricci::cuda::gemm
