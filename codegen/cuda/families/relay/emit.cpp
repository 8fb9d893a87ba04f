#include "codegen/cuda/families/relay/emit.hpp"

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda::relay {
namespace {

void describe_shared_tile(Source& source, const Relay& relay, const SharedTile& shared_tile) {
  const PerAxis& extents = relay.nest->extents;
  source.problem().type(shared_tile.name, fmt::format("::{}", shared_tile.name));
  source.operand(std::string(shared_tile.name), *shared_tile.operand, {shared_tile.width})
      .walk("Lines", walk_over(shared_tile.lines, extents))
      .walk("Places", walk_over(shared_tile.places, extents))
      .number("lines", shared_tile.line_count)
      .number("length", shared_tile.length)
      .flag("is_swept", shared_tile.lines == relay.swept);
}

const std::string& describe_reduction(Source& source, const Relay& relay, std::string name,
                                      const Reduction& reduction) {
  return source
      .terms(std::move(name), reduction.body, {reduction.index}, vector_along(relay.swept, relay.nest->extents))
      .list("Uncached", input_names(uncached_inputs(relay, reduction)))
      .function("Value& total(Totals& sums)", fmt::format("sums.sum{}", reduction.index))
      .name();
}

std::vector<std::string> describe_sweeps(Source& source, const Relay& relay) {
  std::vector<std::string> sweeps;
  for (std::size_t sweep = 0; sweep < relay.sweeps; ++sweep) {
    std::vector<std::string> arguments = {fmt::to_string(sweep == relay.weighting.sweep)};
    for (const Reduction& reduction : relay.reductions) {
      if (reduction.sweep != sweep) continue;
      arguments.push_back(describe_reduction(source, relay, fmt::format("Sum{}", reduction.index), reduction));
    }
    sweeps.push_back(fmt::format("Sweep<{}>", fmt::join(arguments, ", ")));
  }
  return sweeps;
}

}  // namespace

codegen::Routine emit(const Relay& relay, const Schedule& schedule) {
  const Nest& nest = *relay.nest;
  const std::int64_t threads = schedule.warps * warp_size;
  Source source(nest, "relay");
  for (const SharedTile* shared_tile : {&schedule.left, &schedule.right, &schedule.last}) {
    describe_shared_tile(source, relay, *shared_tile);
  }
  const std::vector<std::string> sweeps = describe_sweeps(source, relay);
  describe_reduction(source, relay, "Weight", relay.weighting);
  source.results("Epilogue", relay.epilogue, nest.outputs, nest.parallel, vector_along(relay.n, nest.extents));
  source.problem()
      .type("Totals", "::" + source.totals(relay.epilogue.reductions))
      .function("f32& score(Totals& sums)", fmt::format("sums.sum{}", relay.scores))
      .list("Sweeps", sweeps)
      .walk("Batch", walk_over(relay.batch, nest.extents))
      .number("threads", threads)
      .number("row_tiles", schedule.row_tiles)
      .number("stages", schedule.stages);
  return source.routine("relay",
                        fmt::format("mma.sync in {}, {}, tile {}x{}, {} threads, {} stages",
                                    to_string(relay.last->type), counted(std::ssize(sweeps), "sweep"),
                                    schedule.left.line_count, schedule.last.length, threads, schedule.stages),
                        {.blocks = schedule.blocks,
                         .threads = static_cast<int>(threads),
                         .shared_bytes = static_cast<int>(schedule.shared_bytes())},
                        schedule.resident);
}

}  // namespace ricci::cuda::relay
