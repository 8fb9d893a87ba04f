#include "codegen/cuda/blocks/routine.hpp"

#include <fmt/format.h>

#include "codegen/cuda/emit/description.hpp"
#include "codegen/cuda/families/box/unit.hpp"
#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cuda {
namespace {

using blocks::Kernel;
using blocks::Tiling;

constexpr std::size_t argument_words = 7;
constexpr std::int64_t term_window_bytes = 4096;

/// The rest of a problem for each template. Each returns the bytes of shared memory.
std::int64_t describe_tiles(Description& problem, const Tiling& tiling, DType type, const Target& target) {
  const std::int64_t lines = tiling.rows.tile + tiling.columns.tile;
  const std::int64_t offset_bytes = 8 * (lines + 2 * tiling.depth.tile);
  const auto bytes_of = [&](std::int64_t stages) {
    return stages * lines * 128 + (stages + 1) * offset_bytes + term_window_bytes;
  };
  const std::int64_t stages = bytes_of(3) <= target.shared_bytes ? 3 : 2;
  const std::string part = ir::part_type(type) == DType::f32
                               ? "Tf32Unit<true>"
                               : fmt::format("F64Unit<{}>", target.f64_mma_rows == 16 ? 16 : 8);
  problem.type("Unit", ir::part_type(type) == type ? part : fmt::format("ComplexUnit<{}, true, true>", part))
      .number("stages", stages)
      .number("column_warps", tiling.columns.granule / 8)
      .number("least_split_depth", box::terms_for_any_stages);
  return bytes_of(stages);
}

std::int64_t describe_thin(Description& problem, const Tiling& tiling, DType type) {
  constexpr std::int64_t chunk = 64;
  problem.number("points", tiling.columns.granule / tiling.threads).number("step", tiling.depth.tile);
  return chunk * (tiling.rows.tile * static_cast<std::int64_t>(size_of(type)) + 16);
}

}  // namespace

codegen::Routine grouped_routine(Kernel kernel, DType type, const Target& target) {
  const Tiling tiling = tiling_of(kernel, type);
  Description problem("Problem");
  problem.type("Element", type_source(type))
      .number("threads", tiling.threads)
      .number("rows", tiling.rows.tile)
      .number("columns", tiling.columns.tile)
      .number("batch", tiling.batch);
  std::string_view family = "block_sums";
  std::int64_t shared_bytes = 0;
  if (has_tensor_cores(kernel)) {
    family = "block_tiles";
    shared_bytes = describe_tiles(problem, tiling, type, target);
  } else if (is_thin(kernel)) {
    family = "block_thin";
    shared_bytes = describe_thin(problem, tiling, type);
  } else {
    problem.number("lanes", tiling.depth.granule);
  }
  problem.number("shared_bytes", shared_bytes);

  const std::string tile = fmt::format("{}x{}x{}", tiling.batch, tiling.rows.tile, tiling.columns.tile);
  codegen::Routine routine{.name = fmt::format("ricci_{}_{}_{}", family, to_string(type), tile),
                           .family = std::string(family),
                           .schedule = fmt::format("{} in tiles of {}", to_string(type), tile),
                           .geometry = {.threads = static_cast<int>(tiling.threads),
                                        .shared_bytes = static_cast<int>(shared_bytes),
                                        .can_start_early = true,
                                        .grid = {.axes = {{ir::Extent(argument_words, {})}}}}};
  for (std::size_t word = 0; word < argument_words; ++word) routine.arguments.push_back({.parameter = word});
  routine.source = fmt::format(
      "// {0}: {1}\nusing Index = long long;\nconstexpr int rank = 1;\n#include \"{0}.cuh\"\nusing namespace "
      "ricci;\n\n{2}\n"
      "RICCI_KERNEL({3}, {4}) {5}(RICCI_IN_PLACE const Arguments arguments) {{\n  ptx::follow_last_kernel();\n  "
      "{0}<Problem>(arguments);\n}}\n",
      family, routine.schedule, problem.text(), tiling.threads, tiling.resident, routine.name);
  return routine;
}

}  // namespace ricci::cuda
