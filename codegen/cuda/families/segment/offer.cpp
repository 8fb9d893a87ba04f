#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/ir/lowered.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda {
namespace {

constexpr std::int64_t segment_threads = 128;

// So small a block lets all the parts look for their owners at once.
constexpr std::int64_t part_threads = 64;
constexpr std::int64_t most_parts = 4096;
constexpr std::int64_t least_part_steps = 128;

/// The memory moves whole sectors, and a term's loads wait for its position.
constexpr double segment_slowdown = 1.3;

struct SegmentSchedule {
  bool along_sum = true;
  VectorShape vector{};
  std::int64_t group_size = 1;
  std::int64_t batch = 4;
};

struct Segments {
  const Nest& nest;
  Axes lines{};
  Axes columns{};         ///< The first is one that a term runs along in memory, if there is such.
  bool has_rows = false;  ///< Whether there is.
  double mean_length = 1;
};

Segments segments_of(const Nest& nest) {
  const ir::AxisSet& varying = nest.traversed->lines;
  Segments segments{nest, among(nest.parallel, {varying.begin(), varying.end()})};
  segments.columns = without(nest.parallel, segments.lines);
  const auto is_row = [&](ir::AxisId axis) {
    const auto runs_along = [&](std::size_t load) { return std::abs(nest.loads[load].strides[axis]) == 1; };
    return nest.extents[axis] > 2 && (std::ranges::any_of(nest.term.inputs, runs_along) ||
                                      std::ranges::any_of(nest.term.direct, runs_along, &DirectLoad::load));
  };
  segments.has_rows = std::ranges::stable_partition(segments.columns, is_row).begin() != segments.columns.begin();
  segments.mean_length = real(volume(nest.summed, nest.extents)) * dag_of(nest.marked.value()).visited_share;
  return segments;
}

struct Parts {
  std::int64_t count = 0;
  std::int64_t shortest = 0;
  std::int64_t owners = 0;  ///< The offset in scratch memory, as is the next.
  std::int64_t partials = 0;
};

/// Only segments that are read from memory may be far longer than the others.
Parts plan_parts(Assembly& assembly, const Segments& segments, const SegmentSchedule& schedule) {
  const Nest& nest = segments.nest;
  if (nest.bounds.inputs.empty() && nest.bounds.direct.empty()) return {};
  const std::int64_t terms = volume(nest.summed, nest.extents) * (nest.is_dynamic(nest.summed) ? 4 : 1);
  const ir::Size bytes_each = exact_volume(segments.columns, nest.kernel()) * sum_bytes(nest);
  const std::int64_t room = (assembly.scratch_left() - 2 * compiler::workspace_alignment) / (bytes_each.value + 8);
  const std::int64_t shortest = least_part_steps * schedule.group_size;
  const std::int64_t count = std::min({most_parts, terms / shortest, room});
  if (count < 4) return {};
  return {count, shortest, assembly.allocate(8 * count), assembly.allocate(bytes_each * count)};
}

/// Returns the bytes of shared memory.
int describe(Source& source, const Segments& segments, const SegmentSchedule& schedule, const Parts& parts,
             std::int64_t threads) {
  const Nest& nest = segments.nest;
  source.values("Bounds", nest.bounds);
  source.term(schedule.vector);
  source.walk("Lines", walk_over(segments.lines, nest.extents));
  source.walk("Columns", walk_over(segments.columns, nest.extents, schedule.vector.width));
  source.walk("Terms", walk_over(nest.summed, nest.extents))
      .number("threads", threads)
      .number("group_size", schedule.group_size)
      .flag("along_sum", schedule.along_sum)
      .number("batch", schedule.batch)
      .number("parts", parts.count)
      .number("shortest_part", parts.shortest);
  return schedule.group_size == 1 ? 0 : static_cast<int>(threads * sum_bytes(nest) * schedule.vector.width);
}

codegen::Routine emit_parts(const Segments& segments, SegmentSchedule schedule, const Parts& parts) {
  const std::int64_t columns = volume(segments.columns, segments.nest.extents) / schedule.vector.width;
  const auto groups =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::min(columns, warp_size))));
  schedule.group_size = part_threads / (schedule.along_sum ? 1 : groups);
  const std::int64_t slices =
      std::min(divide_up(columns * schedule.group_size, part_threads), divide_up(most_parts, parts.count));
  Source source(segments.nest, "segment_parts", "segment");
  const int shared_bytes = describe(source, segments, schedule, parts, part_threads);
  source.problem().number("slices", slices);
  source.scratch("owners", parts.owners, true);
  source.scratch("partials", parts.partials, true);
  return source.routine("segment", fmt::format("up to {} of long segments", counted(parts.count, "part")),
                        {.blocks = parts.count * slices, .threads = part_threads, .shared_bytes = shared_bytes}, 1);
}

/// Threads are to fill the card, to have a few terms each, and to read runs of memory together.
double slowdown_of(const Segments& segments, const SegmentSchedule& schedule, const Target& target) {
  const Nest& nest = segments.nest;
  const auto members = real(schedule.group_size);
  const auto width = real(schedule.vector.width);
  const double threads = real(volume(nest.parallel, nest.extents)) / width * members;
  const double idleness = std::max(1.0, real(target.multiprocessors * target.warps * warp_size) / 2 / threads);
  const double overhead = 1 + (2 + std::log2(members)) * members / width / (8 * std::max(segments.mean_length, 1.0));
  const double run = schedule.along_sum
                         ? members
                         : std::min(real(volume(segments.columns, nest.extents)), width * segment_threads / members);
  return idleness * overhead * (1 + 1 / run) * (schedule.along_sum == segments.has_rows ? 4 : 1) * (1 + 0.1 / width);
}

codegen::Implementation implement(const Segments& segments, const SegmentSchedule& schedule, const Settings& settings) {
  const Nest& nest = segments.nest;
  Assembly assembly(settings);
  const Parts parts = plan_parts(assembly, segments, schedule);
  Source source(nest, "segment");
  const int shared_bytes = describe(source, segments, schedule, parts, segment_threads);
  source.epilogue(schedule.vector);
  if (parts.count > 0) {
    assembly.add(emit_parts(segments, schedule, parts), 2 * common.launch_seconds);
    source.scratch("owners", parts.owners, false);
    source.scratch("partials", parts.partials, false);
  }
  const Walk results = walk_over(joined(segments.columns, segments.lines), nest.extents, schedule.vector.width);
  const std::int64_t groups = segment_threads / schedule.group_size;
  const double seconds = bytes_moved(nest.marked.value()) / settings.target.memory_bytes_per_second * segment_slowdown *
                         slowdown_of(segments, schedule, settings.target);
  assembly.add(source.routine("segment",
                              fmt::format("vectors of {}, reduction groups of {} {} the terms, batches of {}",
                                          schedule.vector.width, schedule.group_size,
                                          schedule.along_sum ? "along" : "across", schedule.batch),
                              {.blocks = divide_up(size_of(results), groups),
                               .threads = segment_threads,
                               .shared_bytes = shared_bytes,
                               .grid = grid_of(nest, results, groups)},
                              1),
               common.launch_seconds + seconds);
  return assembly.take();
}

Offer offer_segment(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const Segments segments = segments_of(nest);
  constexpr std::int64_t most_sum_bytes = 256;
  const std::int64_t copies = std::min({most_copies(nest.term), most_copies(nest.epilogue),
                                        std::max<std::int64_t>(most_sum_bytes / sum_bytes(nest), 1)});
  Offer offer;
  const auto add = [&](bool along_sum, VectorShape vector) {
    const std::int64_t batch = copies >= 8 * vector.width ? 4 : 1;
    for (std::int64_t size = 1; size <= segment_threads; size *= 2) {
      offer.implementations.push_back(implement(segments, {along_sum, vector, size, batch}, settings));
    }
  };
  add(true, {});
  for (std::int64_t width = 1; segments.has_rows && width <= std::min<std::int64_t>(4, copies); width *= 2) {
    if (nest.quanta[segments.columns.front()] % width == 0) add(false, {segments.columns.front(), width});
  }
  return offer;
}

}  // namespace

const Scheduler segment_scheduler = {
    .offer = offer_segment, .takes_parameters = true, .traversal = ir::Traversal::Kind::segment};

}  // namespace ricci::cuda
