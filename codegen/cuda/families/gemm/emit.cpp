#include "codegen/cuda/families/gemm/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/model/reuse.hpp"
#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda::gemm {
namespace {

/// Returns the description's name.
std::string describe_map(Source& source, Description& description, const Operand& operand,
                         const std::optional<TmaLayout>& layout) {
  return source.map(description.flag("along_lines", layout.value().along_lines), operand, layout.value()).name();
}

void describe_companions(Source& source, const Nest& nest, const Schedule& schedule) {
  const ir::Kernel& kernel = nest.kernel();
  if (const std::optional<Factor>& sibling = schedule.companions.sibling) {
    describe_map(source, source.part("SiblingMap"), sibling->operand, right_tma_layout(of_sibling(schedule), kernel));
  }
  std::vector<std::string> names;
  for (const Addend& addend : schedule.companions.addends) {
    const Schedule own = of_addend(schedule, addend);
    const std::string& name = names.emplace_back(fmt::format("Addend{}", names.size()));
    const std::string left =
        describe_map(source, source.helper(name + "Left"), own.product.left.operand, left_tma_layout(own, kernel));
    const std::string right =
        describe_map(source, source.helper(name + "Right"), own.product.right.operand, right_tma_layout(own, kernel));
    const std::string depths = source.walk_type(walk_over(own.product.k, nest.extents));
    source.helper(name)
        .type("LeftMap", left)
        .type("RightMap", right)
        .type("K", depths)
        .function("f32 weight()", constant_source({addend.weight}, DType::f32));
  }
  source.problem().list("Addends", names);
}

/// The rule for a number of blocks that follows dynamic extents; nothing if it is fixed.
codegen::Grid grid_if_dynamic(std::vector<codegen::Grid::Axis> axes, std::int64_t copies) {
  if (std::ranges::all_of(axes, &ir::Size::is_static, &codegen::Grid::Axis::extent)) return {};
  return {.axes = std::move(axes), .copies = copies};
}

void describe_factors(Source& source, const Nest& nest, const Schedule& schedule, Packed left, Packed right) {
  constexpr std::array engines = {"Direct", "Widening", "Scaled", "Split"};
  constexpr std::array feeds = {"CpAsync", "Packed", "Tma"};
  const Product& product = schedule.product;
  source.problem()
      .type("Format", schedule.format.source)
      .type("Engine", fmt::format("{}Engine<Problem>", engines.at(static_cast<std::size_t>(schedule.format.engine))))
      .type("LeftFeed", fmt::format("{}Left<Problem>", feeds.at(static_cast<std::size_t>(schedule.left))))
      .type("RightFeed", fmt::format("{}Right<Problem>", feeds.at(static_cast<std::size_t>(schedule.right))));
  if (schedule.left == Feed::packed) source.scratch("packed_left", left.pieces, false);
  if (schedule.right == Feed::packed) source.scratch("packed_right", right.pieces, false);
  if (schedule.left == Feed::tma) {
    describe_map(source, source.part("LeftMap"), product.left.operand, left_tma_layout(schedule, nest.kernel()));
  }
  if (schedule.widened) {
    source
        .values("Widen", make_body(nest.kernel(), {*schedule.widened}), {product.k.front(), 2}, {}, {product.left.load})
        .type("Byte", type_source(product.left.operand.type));
  }
  if (schedule.right == Feed::tma) {
    describe_map(source, source.part("RightMap"), schedule.gather ? schedule.gather->first : product.right.operand,
                 right_tma_layout(schedule, nest.kernel()));
    if (schedule.gather) source.values("Pick", make_body(nest.kernel(), {schedule.gather->position}));
  }
  if (left.peaks) source.scratch("left_peaks", *left.peaks, false);
  if (right.peaks) source.scratch("right_peaks", *right.peaks, false);

  // Where pieces overflow, the tensors themselves are read again.
  const bool can_overflow = schedule.format.can_overflow();
  if (can_overflow || schedule.left == Feed::cp_async) {
    const StagingTile staging = left_staging(nest, product);
    source.factor("Left", product.left, {staging.vector.width}).flag("along_m", staging.along_m);
  }
  if (schedule.guard) source.values("Guard", make_body(nest.kernel(), {schedule.guard->holds, schedule.guard->shift}));
  if (can_overflow) source.factor("Right", product.right, {});
}

/// "loads in0 by cp.async and packs in1".
std::string feeds_text(const Nest& nest, const Schedule& schedule) {
  const auto text = [&](Feed feed, const Factor& factor) {
    constexpr std::array phrases = {"loads {} by cp.async", "packs {}", "loads {} by TMA"};
    return fmt::format(fmt::runtime(phrases.at(static_cast<std::size_t>(feed))),
                       argument_name(nest.kernel(), factor.operand.buffer));
  };
  return fmt::format("{} and {}", text(schedule.left, schedule.product.left) + (schedule.guard ? " with a guard" : ""),
                     schedule.gather
                         ? fmt::format("gathers {} by TMA", argument_name(nest.kernel(), schedule.gather->first.buffer))
                         : text(schedule.right, schedule.product.right));
}

std::string companions_text(const Companions& companions) {
  if (companions.sibling) return ", with a sibling";
  return companions.addends.empty() ? "" : ", adds " + counted(companions.addends.size(), "more product");
}

/// As many as leave registers for two sets of their inputs beside the sums.
std::int64_t rounds_together(const Nest& nest, const StagingTile& staging) {
  constexpr std::int64_t most_bytes = 64;
  std::int64_t bytes = 0;
  for (const std::size_t load : nest.epilogue.inputs) bytes += staging.vector.width * nest.loads[load].element_bytes();
  return 4 * bytes <= most_bytes ? 4 : 2 * bytes <= most_bytes ? 2 : 1;
}

void describe_results(Source& source, const Nest& nest, const Schedule& schedule) {
  const StagingTile staging = result_staging(nest, schedule);
  source.epilogue(nest.epilogue_reduction ? VectorShape{} : staging.vector)
      .list("Uncached", input_names(uncached_inputs(nest, nest.epilogue, nest.parallel)));
  if (nest.epilogue_reduction) source.include("gemm_reduce.cuh");
  const std::string sum = source.totals(nest.sums);
  Description& tile = source.part("Tile")
                          .type("Element", staging.fields > 1 ? sum : type_source(staging.type))
                          .number("width", staging.vector.width)
                          .flag("along_m", staging.along_m);
  if (nest.epilogue_reduction) {
    const std::int64_t columns = Tiling(schedule, nest.extents).tile_n;
    tile.number("unrolling", most_copies(nest.epilogue) >= columns ? columns / staging.columns() : 1);
  } else {
    tile.number("together", rounds_together(nest, staging));
  }
  source.problem()
      .type("Sum", sum)
      .type("Sink", nest.epilogue_reduction ? "ReducingSink<Problem>" : "StoringSink<Problem>");
}

/// The tiles that are under way together form a square, unless whole rows of tiles are narrower than that.
std::int64_t group_m_of(const Schedule& schedule, const Tiling& tiling, const Target& target) {
  const std::int64_t area = target.multiprocessors * schedule.tile_reals / schedule.tile_m();
  const std::int64_t group_m = std::llround(std::ceil(std::sqrt(area)));
  return round_up(group_m * tiling.n_tiles > target.multiprocessors ? std::min(group_m, tiling.m_tiles) : 1,
                  schedule.cluster_size);
}

}  // namespace

codegen::Routine emit_pack(const Nest& nest, const Schedule& schedule, const Packing& packing, Packed packed) {
  const Product& product = schedule.product;
  const Operand& operand = packing.factor.operand;
  const Tiling tiling(schedule, nest.extents);
  const std::int64_t slice_k = tiling.tile_k / schedule.format.slices;
  Source source(nest, "gemm_pack");
  source.factor("Factor", packing.factor, {access_width(operand, nest.extents, product.k.front(), slice_k)})
      .flag("along_k", runs_along(operand, product.k));
  source.scratch("packed", packed.pieces, true);
  if (packed.peaks) source.scratch("peaks", *packed.peaks, false);
  source.walk("Batch", walk_over(product.batch, nest.extents));
  source.walk("Lines", walk_over(packing.lines, nest.extents));
  source.walk("K", walk_over(product.k, nest.extents))
      .type("Format", schedule.format.source)
      .number("tile_k", tiling.tile_k)
      .number("tile_multiple", packing.tile_multiple)
      .number("tile_lines", packing.tile_lines)
      .number("line_reals", packing.line_reals)
      .number("k_reals", reals_in(needed_type(product.left, schedule.format)));
  const ir::Kernel& kernel = nest.kernel();
  const codegen::Grid grid = grid_if_dynamic(
      {{exact_volume(packing.lines, kernel) * packing.line_reals, packing.tile_lines * packing.tile_multiple},
       {exact_volume(product.k, kernel), tiling.tile_k},
       {exact_volume(product.batch, kernel)}},
      packing.tile_multiple);
  codegen::Routine routine =
      source.routine("gemm",
                     fmt::format("packs {} as {}, {} lines to a tile", argument_name(nest.kernel(), operand.buffer),
                                 schedule.format.name, packing.tile_lines),
                     {.blocks = packing.blocks,
                      .threads = static_cast<int>(schedule.format.slices * packing.tile_lines),
                      .grid = grid},
                     1);
  routine.cost = {.bytes = operand.bytes + static_cast<double>(packing.bytes)};
  return routine;
}

codegen::Routine emit_product(const Nest& nest, const Schedule& schedule, Packed left, Packed right,
                              const Target& target) {
  const Tiling tiling(schedule, nest.extents);
  const std::int64_t ring = stages(schedule, target);
  const std::int64_t parts = nest.epilogue_reduction ? tiling.n_tiles : schedule.splits;
  Source source(nest, "gemm");
  describe_factors(source, nest, schedule, left, right);
  describe_companions(source, nest, schedule);
  describe_results(source, nest, schedule);
  const Product& product = schedule.product;
  source.walk("Batch", walk_over(product.batch, nest.extents));
  source.walk("M", walk_over(product.m, nest.extents));
  source.walk("N", walk_over(product.n, nest.extents));
  source.walk("K", walk_over(product.k, nest.extents));
  source.problem()
      .number("tile_n", tiling.tile_n)
      .number("tile_k", tiling.tile_k)
      .number("tile_groups", schedule.tile_groups)
      .number("stages", ring)
      .number("group_m", group_m_of(schedule, tiling, target))
      .number("cluster_size", schedule.cluster_size)
      .number("splits", schedule.splits)
      .size("split_stride", split_stride(nest, parts));

  const ir::Kernel& kernel = nest.kernel();
  const codegen::Grid grid =
      grid_if_dynamic({{exact_volume(product.m, kernel), schedule.tile_m() * schedule.cluster_size},
                       {exact_volume(product.n, kernel), tiling.tile_n},
                       {exact_volume(product.batch, kernel)}},
                      schedule.cluster_size * schedule.splits);
  return source.routine(
      "gemm",
      fmt::format("wgmma on {}, {}{}{}, tile {}x{}x{}{}, {} stages, {} in {}", schedule.format.name,
                  feeds_text(nest, schedule), companions_text(schedule.companions),
                  schedule.cluster_size > 1 ? ", multicast in clusters of 2" : "", schedule.tile_m(), tiling.tile_n,
                  tiling.tile_k, schedule.plays_ping_pong() ? " in ping-pong" : "", ring,
                  nest.epilogue_reduction ? "epilogue reduction" : "sum", counted(parts, "part")),
      {.blocks = tiling.tiles() * schedule.splits,
       .threads = threads,
       .shared_bytes = static_cast<int>(shared_bytes(schedule, ring)),
       .blocks_per_multiprocessor = 1,
       .cluster = schedule.cluster_size,
       .grid = grid},
      1);
}

}  // namespace ricci::cuda::gemm
