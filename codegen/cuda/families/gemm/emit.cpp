#include "codegen/cuda/families/gemm/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/model/reuse.hpp"
#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda::gemm {
namespace {

/// `side` is "Left" or "Right".
void describe_mapping(Source& source, std::string_view side, const Factor& factor, const Mapping& mapping) {
  const bool has_batch =
      std::ranges::any_of(mapping.corner, [](const std::string& position) { return position.starts_with("batch"); });
  source.part(fmt::format("{}Map", side))
      .flag("along_lines", mapping.along_lines)
      .function("const ptx::TensorMap& map(const Arguments& arguments)",
                "arguments." + source.tensor_map(factor.operand.buffer, mapping.map))
      .function(fmt::format("Vector<u32, {}> corner({}, Count line, Count depth)", mapping.corner.size(),
                            has_batch ? "Count batch" : "Count"),
                fmt::format("{{{{static_cast<u32>({})}}}}", fmt::join(mapping.corner, "), static_cast<u32>(")));
}

void describe_factors(Source& source, const Nest& nest, const Schedule& schedule, Packed left, Packed right) {
  constexpr std::array engines = {"Direct", "Scaled", "Split"};
  constexpr std::array feeds = {"Streamed", "Packed", "Mapped"};
  const Product& product = schedule.product;
  source.problem()
      .type("Format", schedule.format.source)
      .type("Engine", fmt::format("{}Engine<Problem>", engines.at(static_cast<std::size_t>(schedule.format.engine))))
      .type("LeftFeed", fmt::format("{}Left<Problem>", feeds.at(static_cast<std::size_t>(schedule.left))))
      .type("RightFeed", fmt::format("{}Right<Problem>", feeds.at(static_cast<std::size_t>(schedule.right))));
  if (schedule.left == Feed::packed) source.scratch("packed_left", left.pieces, false);
  if (schedule.right == Feed::packed) source.scratch("packed_right", right.pieces, false);
  if (const auto mapping = left_mapping(schedule, nest.extents); mapping && schedule.left == Feed::mapped) {
    describe_mapping(source, "Left", product.left, *mapping);
  }
  if (const auto mapping = right_mapping(schedule, nest.extents); mapping && schedule.right == Feed::mapped) {
    describe_mapping(source, "Right", product.right, *mapping);
  }
  if (left.peaks) source.scratch("left_peaks", *left.peaks, false);
  if (right.peaks) source.scratch("right_peaks", *right.peaks, false);

  // Where pieces overflow, the tensors themselves are read again.
  const bool can_overflow = schedule.format.pieces > 1;
  if (can_overflow || schedule.left == Feed::streamed) {
    const Slab slab = left_slab(nest, product);
    source.factor("Left", product.left, {slab.vector.width}).flag("along_rows", slab.along_rows);
  }
  if (can_overflow) source.factor("Right", product.right, {});
}

/// "streams in0 and packs in1".
std::string feeds_text(const Nest& nest, const Schedule& schedule) {
  const auto text = [&](Feed feed, const Factor& factor) {
    constexpr std::array verbs = {"streams", "packs", "maps"};
    return fmt::format("{} {}", verbs.at(static_cast<std::size_t>(feed)),
                       argument_name(nest.kernel(), factor.operand.buffer));
  };
  return fmt::format("{} and {}", text(schedule.left, schedule.product.left),
                     text(schedule.right, schedule.product.right));
}

/// As many as leave registers for two sets of their inputs beside the sums.
std::int64_t rounds_together(const Nest& nest, const Slab& slab) {
  constexpr std::int64_t most_bytes = 64;
  std::int64_t bytes = 0;
  for (const std::size_t load : nest.finish.inputs) bytes += slab.vector.width * nest.loads[load].element_bytes();
  return 4 * bytes <= most_bytes ? 4 : 2 * bytes <= most_bytes ? 2 : 1;
}

void describe_results(Source& source, const Nest& nest, const Schedule& schedule) {
  const Slab slab = result_slab(nest, schedule);
  source.finish(slab.vector).list("Uncached", input_names(uncached_inputs(nest, nest.finish, nest.parallel)));
  if (nest.fold) source.include("gemm_fold.cuh");
  source.part("Tile")
      .type("Element", type_source(slab.type))
      .number("width", slab.vector.width)
      .flag("along_rows", slab.along_rows)
      .number("together", rounds_together(nest, slab));
  source.problem()
      .type("Sum", type_source(nest.type()))
      .type("Sink", nest.fold ? "FoldingSink<Problem>" : "StoringSink<Problem>");
}

/// The tiles that are under way together form a square, unless whole rows of tiles are narrower than that.
std::int64_t band_of(const Schedule& schedule, const Tiling& tiling, const Target& target) {
  const std::int64_t area = target.multiprocessors * schedule.tile_reals / tile_rows;
  const std::int64_t band = std::llround(std::ceil(std::sqrt(area)));
  return round_up(band * tiling.across > target.multiprocessors ? std::min(band, tiling.down) : 1, schedule.sharers);
}

}  // namespace

codegen::Routine emit_pack(const Nest& nest, const Schedule& schedule, const Packing& packing, Packed packed) {
  const Product& product = schedule.product;
  const Operand& operand = packing.factor.operand;
  const Tiling tiling(schedule, nest.extents);
  const std::int64_t slice_depth = tiling.step_depth / schedule.format.slices;
  Source source(nest, "gemm_pack");
  source.factor("Factor", packing.factor, {access_width(operand, nest.extents, product.depth.front(), slice_depth)})
      .flag("along_depth", runs_along(operand, product.depth));
  source.scratch("packed", packed.pieces, true);
  if (packed.peaks) source.scratch("peaks", *packed.peaks, false);
  source.problem()
      .type("Format", schedule.format.source)
      .walk("Batch", walk_over(product.batch, nest.extents))
      .walk("Lines", walk_over(packing.lines, nest.extents))
      .walk("Depth", walk_over(product.depth, nest.extents))
      .number("tiles", packing.tiles)
      .number("steps", tiling.steps)
      .number("tile_lines", packing.tile_lines)
      .number("line_reals", packing.line_reals)
      .number("depth_reals", reals_in(needed_type(product.left, schedule.format)));
  codegen::Routine routine = source.routine(
      "gemm",
      fmt::format("packs {} as {}, {} lines to a tile", argument_name(nest.kernel(), operand.buffer),
                  schedule.format.name, packing.tile_lines),
      {.blocks = packing.blocks, .threads = static_cast<int>(schedule.format.slices * packing.tile_lines)}, 1);
  routine.cost = {.bytes = operand.bytes + static_cast<double>(packing.bytes)};
  return routine;
}

codegen::Routine emit_product(const Nest& nest, const Schedule& schedule, Packed left, Packed right,
                              const Target& target) {
  const Tiling tiling(schedule, nest.extents);
  const std::int64_t ring = stages(schedule, target);
  const std::int64_t parts = nest.fold ? tiling.across : schedule.splits;
  Source source(nest, "gemm");
  describe_factors(source, nest, schedule, left, right);
  describe_results(source, nest, schedule);
  source.groups(schedule.product, nest.extents);
  source.problem()
      .number("tile_columns", tiling.tile_columns)
      .number("step_depth", tiling.step_depth)
      .number("down", tiling.down)
      .number("across", tiling.across)
      .number("steps", tiling.steps)
      .number("stages", ring)
      .number("band", band_of(schedule, tiling, target))
      .number("sharers", schedule.sharers)
      .number("splits", schedule.splits)
      .number("split_stride", split_stride(nest, parts).value);
  return source.routine(
      "gemm",
      fmt::format("wgmma on {}, {}{}, tile {}x{}x{}, {} stages, {} in {}", schedule.format.name,
                  feeds_text(nest, schedule), schedule.sharers > 1 ? ", in pairs" : "", tile_rows, tiling.tile_columns,
                  tiling.step_depth, ring, nest.fold ? "folded" : "sum", counted(parts, "part")),
      {.blocks = tiling.tiles() * schedule.splits,
       .threads = threads,
       .shared_bytes = static_cast<int>(shared_bytes(schedule, ring)),
       .blocks_per_multiprocessor = 1,
       .cluster = schedule.sharers},
      1);
}

}  // namespace ricci::cuda::gemm
