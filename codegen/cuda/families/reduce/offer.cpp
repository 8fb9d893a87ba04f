#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/families/reduce/rows.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/model/streaming.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda {
namespace {

/// As in reduce.cuh.
constexpr std::int64_t group_unrolling = 4;

struct ReduceSchedule {
  bool along_sum = true;
  VectorShape vector{};
  Walk outputs{};
  Walk sum{};
  std::int64_t group_size = 1;
  std::int64_t splits = 1;
  bool has_patches = false;

  std::int64_t groups() const { return streaming_threads / group_size; }
  std::int64_t blocks() const { return divide_up(size_of(outputs), groups()) * splits; }
  std::int64_t steps() const { return divide_up(size_of(sum), group_size); }
};

StreamingWork work_of(const Nest& nest, const ReduceSchedule& schedule) {
  const auto tile = [&](std::int64_t outputs, std::int64_t terms) {
    return covering(covering(PerAxis(nest.extents.size(), 1), schedule.outputs, outputs), schedule.sum, terms);
  };
  const std::int64_t neighbours = std::min(warp_size, schedule.along_sum ? schedule.group_size : schedule.groups());
  return {.vector = schedule.vector,
          .summed = nest.summed,
          .warp_tile =
              schedule.along_sum ? tile(warp_size / neighbours, neighbours) : tile(neighbours, warp_size / neighbours),
          .block_tile = tile(schedule.groups(), schedule.group_size * group_unrolling),
          .blocks = schedule.blocks(),
          .vectors_each =
              divide_up(schedule.steps(), schedule.splits) + 1,  // The reduction group's tree costs about one more.
          .in_flight = group_unrolling};
}

codegen::Routine emit(const Nest& nest, const ReduceSchedule& schedule) {
  Source source(nest, "reduce");
  const VectorShape across = schedule.along_sum ? VectorShape{} : schedule.vector;
  source.term(schedule.vector);
  source.epilogue(across);
  source.problem()
      .number("threads", streaming_threads)
      .number("group_size", schedule.group_size)
      .flag("along_sum", schedule.along_sum);
  source.walk("Outputs", schedule.outputs);
  source.walk("Sum", schedule.sum)
      .number("splits", schedule.splits)
      .size("split_stride", split_stride(nest, schedule.splits));
  const std::int64_t shared_bytes = streaming_threads * sum_bytes(nest) * across.width;
  return source.routine(
      "reduce",
      fmt::format("vectors of {} {} the sum{}, reduction groups of {}, sum in {}", schedule.vector.width,
                  schedule.along_sum ? "along" : "across", schedule.has_patches ? " in patches" : "",
                  schedule.group_size, counted(schedule.splits, "part")),
      {.blocks = schedule.blocks(),
       .threads = streaming_threads,
       .shared_bytes = static_cast<int>(shared_bytes),
       .grid = grid_of(nest, schedule.outputs, schedule.groups(), schedule.splits)},
      1);
}

codegen::Implementation implement(const Nest& nest, ReduceSchedule schedule, const Settings& settings) {
  const std::int64_t room = settings.target.multiprocessors * streaming_blocks / schedule.blocks();
  schedule.splits = feasible_splits(nest, std::min(room, schedule.steps() / group_unrolling), schedule.steps(),
                                    settings.scratch_left());
  Assembly assembly(settings);
  assembly.add_split_sum(nest, schedule.splits, [&](const Nest& part) {
    assembly.add(emit(part, schedule), streaming_seconds(part, work_of(part, schedule), settings.target));
  });
  return assembly.take();
}

/// Where an input runs along another axis of the sum than the vectors do, the terms may be numbered patch by patch, so
/// that it too is read in runs.
std::optional<Walk> in_patches(const Nest& nest, VectorShape vector) {
  constexpr std::int64_t run_bytes = 256;
  for (const std::size_t load : nest.term.inputs) {
    const Operand& input = nest.loads[load];
    if (input.order.size() < 2 || nest.is_dynamic(nest.summed) || 4 * input.bytes < largest_input(nest).bytes) continue;
    const ir::AxisId across = input.order.front();
    if (across == vector.axis || !contains(nest.summed, across) || !contains(input.order, vector.axis.value())) {
      continue;
    }
    const auto side = [&](std::int64_t extent, std::int64_t most) {
      while (extent % most != 0) --most;
      return most;
    };
    const std::int64_t run = run_bytes / input.element_bytes();
    PerAxis patch(nest.extents.size(), 1);
    patch[across] = side(nest.extents[across], run);
    patch[*vector.axis] = vector.width * side(nest.extents[*vector.axis] / vector.width, divide_up(run, vector.width));
    Walk walk = walk_over({*vector.axis, across}, patch, vector.width);
    std::ranges::copy(walk_over_tiles(nest.summed, nest.extents, patch), std::back_inserter(walk));
    return walk;
  }
  return std::nullopt;
}

void add_implementations(Offer& offer, const Nest& nest, const Settings& settings, bool along_sum) {
  const Axes outputs = ordered_as(largest_input(nest), nest.parallel);
  // Only where a term reads for itself can a shorter vector be better.
  VectorShape vector = widest_vector(nest, along_sum ? nest.summed : outputs);
  const std::int64_t shortest = nest.term.direct.empty() ? vector.width : 1;
  for (; vector.axis && vector.width >= shortest; vector.width /= 2) {
    ReduceSchedule schedule{.along_sum = along_sum,
                            .vector = vector,
                            .outputs = walk_over(outputs, nest.extents, along_sum ? 1 : vector.width),
                            .sum = walk_over(nest.summed, nest.extents, along_sum ? vector.width : 1)};
    const std::optional<Walk> patched = along_sum ? in_patches(nest, vector) : std::nullopt;
    for (; schedule.group_size <= streaming_threads && schedule.group_size < 2 * size_of(schedule.sum);
         schedule.group_size *= 2) {
      offer.implementations.push_back(implement(nest, schedule, settings));
      if (!patched) continue;
      ReduceSchedule other = schedule;
      other.sum = *patched;
      other.has_patches = true;
      offer.implementations.push_back(implement(nest, other, settings));
    }
  }
}

Offer offer_reduce(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  Offer offer{row_implementations(nest, settings), "there is nothing to sum"};
  std::ranges::move(column_implementations(nest, settings), std::back_inserter(offer.implementations));
  if (nest.sums.empty()) return offer;
  for (const bool along_sum : {true, false}) add_implementations(offer, nest, settings, along_sum);
  return offer;
}

/// Other ways sum a row again for each of its elements, which is ruinous if the row is far longer than is typical.
std::optional<codegen::Implementation> claim_dynamic_rows(const Nest& nest, const Settings& settings) {
  const auto is_dynamic = [&](const ir::Reduce& reduction) { return nest.is_dynamic(reduction.axes); };
  if (std::ranges::none_of(nest.kernel().reductions, is_dynamic)) return std::nullopt;
  const std::vector<codegen::Implementation> offered = row_implementations(nest, settings);
  if (offered.empty()) return std::nullopt;
  codegen::Implementation best = std::ranges::min(offered, {}, &codegen::Implementation::predicted_seconds);
  best.declined = {"the others: they would repeat sums of a dynamic length"};
  return best;
}

double quote_columns(const Nest& nest, const Target& target) {
  double least = INFINITY;
  for (const codegen::Implementation& offered : column_implementations(nest, {.target = target})) {
    least = std::min(least, offered.predicted_seconds);
  }
  return least;
}

}  // namespace

const Scheduler reduce_scheduler = {.offer = offer_reduce,
                                    .takes_parameters = true,
                                    .claim = claim_dynamic_rows,
                                    .pattern = compiler::Pattern::columns,
                                    .quote = quote_columns};

}  // namespace ricci::cuda
