#include <fmt/core.h>

#include <algorithm>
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

constexpr std::int64_t scan_threads = 128;

/// Of the terms that a thread holds at once.
constexpr std::int64_t batch_bytes = 128;

/// Each member of a group combines the totals of up to this many earlier parts.
constexpr std::int64_t most_parts_each = 128;

/// What the memory needs to have on its way, for each multiprocessor.
constexpr double bytes_in_flight = 48e3;

struct ScanSchedule {
  std::int64_t group_size = 1;
  std::int64_t width = 1;
  std::int64_t rounds = 1;
  std::int64_t parts = 1;
};

ir::AxisId results_axis(const Nest& nest) { return nest.traversed.value().results.value(); }

Axes rows_of(const Nest& nest) { return without(nest.parallel, {results_axis(nest)}); }

bool recurs(const Nest& nest) { return nest.term.values.size() > nest.sums.size(); }

std::int64_t value_bytes(const Nest& nest) { return sum_bytes(nest) * (recurs(nest) ? 2 : 1); }

codegen::Routine emit(const Nest& nest, const ScanSchedule& schedule, std::int64_t partials, bool gives_results) {
  Source source(nest, gives_results ? "scan" : "scan_parts", "scan");
  const VectorShape vector{nest.summed.front(), schedule.width};
  if (recurs(nest)) {
    source.values("Term", nest.term, vector);
  } else {
    source.terms("Term", nest.term, nest.sums, vector);
  }
  if (gives_results) source.epilogue({results_axis(nest), schedule.width});
  if (schedule.parts > 1) source.scratch("partials", partials, !gives_results);
  const Walk rows = walk_over(rows_of(nest), nest.extents);
  source.walk("Rows", rows);
  source.walk("Terms", walk_over(nest.summed, nest.extents, schedule.width));
  source.walk("Results", walk_over({results_axis(nest)}, nest.extents, schedule.width))
      .type("Steps", recurs(nest) ? "Recurrence<Term>" : "Term")
      .number("threads", scan_threads)
      .number("group_size", schedule.group_size)
      .flag("is_reversed", nest.traversed->is_reversed)
      .number("rounds", schedule.rounds)
      .number("parts", schedule.parts);
  const std::int64_t groups = scan_threads / schedule.group_size;
  return source.routine(
      "scan",
      fmt::format("groups of {}, {} of {} for each thread, rows in {}", schedule.group_size,
                  counted(schedule.rounds, "vector"), schedule.width, counted(schedule.parts, "part")),
      {.blocks = divide_up(size_of(rows) * schedule.parts, groups),
       .threads = scan_threads,
       .grid = grid_of(nest, rows, groups, schedule.parts)},
      1);
}

/// The time of one pass that moves these bytes.
double pass_seconds(const Nest& nest, const ScanSchedule& schedule, double bytes, const Target& target) {
  const auto run_in = [&](const Operand& operand, ir::AxisId along) {
    const Axes rows = rows_of(nest);
    const bool has_rows = !rows.empty() && std::abs(operand.strides[rows.front()]) == 1;
    return real(operand.element_bytes()) *
           real(std::abs(operand.strides[along]) == 1 ? schedule.group_size * schedule.width
                : has_rows ? std::min(warp_size / schedule.group_size, nest.extents[rows.front()])
                           : 1);
  };
  const double run =
      std::min(run_in(largest_input(nest), nest.inputs.empty() ? results_axis(nest) : nest.summed.front()),
               run_in(nest.output(), results_axis(nest)));
  const std::int64_t batch = schedule.group_size * schedule.rounds * schedule.width;
  const std::int64_t length = nest.extents[results_axis(nest)];
  const double in_flight =
      real(volume(rows_of(nest), nest.extents) * schedule.parts * std::min(batch, length) * value_bytes(nest));
  const double waste = real(round_up(length, batch)) / real(length);
  return common.launch_seconds + bytes / target.memory_bytes_per_second * (1 + 16 / run) * std::max(1.0, waste / 2) *
                                     std::max(1.0, bytes_in_flight * real(target.multiprocessors) / in_flight);
}

codegen::Implementation implement(const Nest& nest, const ScanSchedule& schedule, const Settings& settings) {
  Assembly assembly(settings);
  const double bytes = bytes_moved(nest.marked.value());
  std::int64_t partials = 0;
  if (schedule.parts > 1) {
    partials = assembly.allocate(exact_volume(rows_of(nest), nest.kernel()) * (schedule.parts * value_bytes(nest)));
    assembly.add(emit(nest, schedule, partials, false),
                 pass_seconds(nest, schedule, bytes - nest.output().bytes, settings.target));
  }
  assembly.add(emit(nest, schedule, partials, true), pass_seconds(nest, schedule, bytes, settings.target));
  return assembly.take();
}

std::int64_t useful_parts(const Nest& nest, const ScanSchedule& schedule, const Settings& settings) {
  if (schedule.group_size != 1 && schedule.group_size != warp_size) return 1;
  const std::int64_t rows = volume(rows_of(nest), nest.extents);
  const std::int64_t threads = settings.target.multiprocessors * settings.target.warps * warp_size / 2;
  return std::min({threads / schedule.group_size / rows, most_parts_each * schedule.group_size,
                   nest.extents[results_axis(nest)] / (schedule.group_size * schedule.rounds * schedule.width),
                   (settings.scratch_left() - compiler::workspace_alignment) / rows / value_bytes(nest)});
}

Offer offer_scan(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const std::int64_t length = nest.extents[results_axis(nest)];
  const std::int64_t elements = std::clamp<std::int64_t>(
      batch_bytes / value_bytes(nest), 1, std::min({most_copies(nest.term), most_copies(nest.epilogue), warp_size}));
  const std::int64_t widest = access_width(nest.output(), nest.extents, results_axis(nest), elements);
  Offer offer;
  for (std::int64_t size = warp_size; size > 0; size /= 2) {
    ScanSchedule schedule{size, widest};
    while (nest.quanta[results_axis(nest)] % schedule.width != 0) schedule.width /= 2;
    schedule.rounds = std::min({elements / schedule.width, divide_up(length, size * schedule.width), std::int64_t{16}});
    offer.implementations.push_back(implement(nest, schedule, settings));
    schedule.parts = useful_parts(nest, schedule, settings);
    if (schedule.parts > 1) offer.implementations.push_back(implement(nest, schedule, settings));
  }
  return offer;
}

}  // namespace

const Scheduler scan_scheduler = {
    .offer = offer_scan, .takes_parameters = true, .traversal = ir::Traversal::Kind::scan};

}  // namespace ricci::cuda
