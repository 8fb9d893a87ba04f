#include "codegen/cpu/generate.hpp"

#include <fmt/format.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string>

#include <llvm/Support/xxhash.h>
#include "codegen/comment.hpp"
#include "codegen/cpu/blocking/emit.hpp"
#include "codegen/cpu/blocking/split_sum.hpp"
#include "codegen/cpu/blocking/traffic.hpp"
#include "codegen/cpu/emit/emit.hpp"
#include "codegen/cpu/nest/calls.hpp"
#include "compiler/analysis/arithmetic.hpp"
#include "compiler/analysis/contraction.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cpu {
namespace {

using codegen::BoundKernel;

constexpr double clock_hertz = 3.5e9;
constexpr double scattered_slowdown = 1.5;  ///< Of a transposition or a stencil, beside a plain stream.
constexpr double call_cycles = 40;

/// Less than this share of a task gains too little from cache tiles to be worth their search and their code.
constexpr double least_blocked_share = 0.3;

/// The search only guesses at the instructions, so this many of its candidates have their tiles chosen.
constexpr std::size_t candidates_tried = 6;

/// A sum is split only for a clear gain, since that takes scratch memory and a second routine.
constexpr double split_slowdown = 1.03;

/// How one kernel is to run: in cache tiles, or else as one loop nest.
struct Course {
  std::vector<codegen::Argument> arguments{};
  Graph graph{};
  Schedule schedule{};
  std::optional<blocking::CacheTiles> cache_tiles{};
  double cycles = 0;
};

struct Way {
  std::vector<Course> courses{};
  std::int64_t scratch_bytes = 0;
  double cycles = 0;
};

/// At least one, fastest first. The estimate of a plain nest knows nothing of caches, so it cannot compete with cache
/// tiles.
std::vector<Course> courses_for(BoundKernel bound, const Settings& settings) {
  const Target& target = settings.target;
  Course plain{.arguments = std::move(bound.arguments), .graph = build_graph(std::move(bound.kernel))};
  Schedule& schedule = plain.schedule = choose_schedule(plain.graph, target);
  divide_into_tasks(plain.graph, target, schedule);
  plain.cycles = schedule.tile.cycles / static_cast<double>(std::min(schedule.tasks, target.cores));
  const bool needs_tables = !plain.graph.kernel.folds.empty();
  const double growth = parameters_of(plain.graph.kernel).empty() ? 1 : likely_growth;
  if (!needs_tables && growth * schedule.tile.cycles < least_blocked_share * target.task_cycles) return {plain};
  std::optional<blocking::Outline> outline = blocking::outline_of(plain.graph, target);
  if (!outline) return {plain};
  outline->vector_axis = settings.vector_axis;

  std::vector<Course> courses;
  for (const blocking::Candidate& candidate : search(*outline, candidates_tried)) {
    Course& course = courses.emplace_back(plain);
    course.cycles = course.cache_tiles.emplace(make_phases(*outline, candidate)).cycles;
  }
  if (courses.empty()) return {plain};
  std::ranges::stable_sort(courses, {}, &Course::cycles);
  return courses;
}

std::vector<Way> ways_for(const ir::Kernel& kernel, const Settings& settings) {
  const Target& target = settings.target;
  std::vector<Way> ways;
  for (const Course& course : courses_for(codegen::with_own_buffers(kernel), settings)) {
    ways.push_back({.courses = {course}, .cycles = course.cycles});
  }
  const Course& whole = ways.front().courses.front();
  const auto outline = whole.cycles > 2 * target.task_cycles ? blocking::outline_of(whole.graph, target) : std::nullopt;
  if (const std::optional<SplitSum> split = outline ? split_sum(*outline, settings.scratch_limit) : std::nullopt) {
    const Course last = courses_for(split->kernels[1], settings).front();
    for (const Course& first : courses_for(split->kernels[0], settings)) {
      ways.push_back({{first, last}, split->scratch_bytes, split_slowdown * (first.cycles + last.cycles)});
    }
  }
  std::ranges::stable_sort(ways, {}, &Way::cycles);
  return ways;
}

std::string family_of(const Graph& graph) {
  const auto is_product = [&](std::size_t reduction) {
    const std::optional<ir::Contraction> contraction = as_contraction(graph, reduction);
    return contraction && contraction->has_reuse();
  };
  if (graph.totals.empty()) return "map";
  if (graph.traversed) return std::string(name_of(graph.traversed->kind));
  return std::ranges::any_of(std::views::keys(graph.totals), is_product) ? "gemm" : "reduce";
}

/// Tells kernels apart in reports and profilers: "_f32_512x512x64_9c1e2b".
std::string suffix_for(const ir::Kernel& kernel) {
  std::vector<std::string> shown;
  for (const ir::Extent& extent : kernel.axes | std::views::take(8)) {
    shown.push_back(extent.is_static() ? std::to_string(extent.value) : "N");
  }
  const DType type = kernel.buffers[kernel.stores.front().access.buffer].type;
  return fmt::format("_{}_{}_{:06x}", to_string(type), fmt::join(shown, "x"),
                     llvm::xxh3_64bits(to_string(kernel)) >> 40U);
}

std::string comment(std::string_view text) { return codegen::as_comment(text, ";"); }

/// What each phase does, for those who read the source.
std::string describe_phases(const blocking::CacheTiles& cache_tiles) {
  std::string text;
  for (const blocking::Phase& phase : cache_tiles.phases) {
    text += fmt::format("{}: {}\n{}\n", name_of(phase.kind), to_string(phase.schedule), to_string(phase.graph.kernel));
  }
  return text;
}

/// Has each run choose the number of its tasks, by how much work its extents make.
void follow_extents(codegen::Routine& routine, const ir::Kernel& kernel, const blocking::CacheTiles& cache_tiles) {
  codegen::Grid& grid = routine.geometry.grid;
  for (const ir::Extent& extent : kernel.axes) grid.axes.push_back({extent});
  grid.tiles_each = std::llround(std::max(cache_tiles.task_positions, 1.0));
  routine.geometry.blocks_per_multiprocessor = blocking::tasks_for_each_core;
  routine.arguments.push_back({.counts_blocks = true});
}

/// The estimate of a plain nest counts only instructions, and that of cache tiles is too gloomy for a map.
double predicted_seconds(const Course& course, const Target& target) {
  const ir::Kernel& kernel = course.graph.kernel;
  if (course.cache_tiles && !kernel.reductions.empty()) return (call_cycles + course.cycles) / clock_hertz;
  const bool is_scattered =
      !course.graph.leaders.empty() || std::ranges::any_of(kernel.loads, [&](const ir::Access& load) {
        return std::abs(load.offset.coefficients[course.schedule.tile.vector_axis]) > 1;
      });
  const double waiting = blocking::streaming_cycles(kernel, target) * (is_scattered ? scattered_slowdown : 1);
  const std::int64_t tasks = course.cache_tiles ? course.cache_tiles->tasks : course.schedule.tasks;
  return (call_cycles +
          std::max(course.schedule.tile.cycles, waiting) / static_cast<double>(std::min(tasks, target.cores))) /
         clock_hertz;
}

codegen::Routine make_routine(const Course& course, const Settings& settings) {
  const Target& target = settings.target;
  const ir::Kernel& kernel = course.graph.kernel;
  const std::optional<blocking::CacheTiles>& cache_tiles = course.cache_tiles;
  codegen::Routine routine{.family = family_of(course.graph), .arguments = course.arguments};
  ensure(cache_tiles || kernel.folds.empty(), "a kernel with folds runs in cache tiles");
  routine.name =
      "ricci_" + routine.family + (settings.symbol_suffix.empty() ? suffix_for(kernel) : settings.symbol_suffix);
  routine.geometry.blocks = cache_tiles ? cache_tiles->tasks : course.schedule.tasks;
  routine.geometry.shared_bytes = cache_tiles ? static_cast<int>(cache_tiles->local_bytes) : 0;
  routine.schedule = fmt::format("{}, {}", cache_tiles ? to_string(*cache_tiles) : to_string(course.schedule),
                                 counted(routine.geometry.blocks, "task"));
  routine.cost = {arithmetic_of(kernel).flops, bytes_moved(kernel), predicted_seconds(course, target)};
  for (const std::size_t parameter : parameters_of(kernel)) routine.arguments.push_back({.parameter = parameter});
  if (cache_tiles) routine.cache_tile = cache_tiles->cache_tile;
  if (cache_tiles && cache_tiles->run_counts_tasks) follow_extents(routine, kernel, *cache_tiles);

  routine.source = comment(to_string(kernel)) + comment(routine.family + ": " + routine.schedule);
  llvm::LLVMContext context;
  llvm::Module unit("ricci", context);
  if (cache_tiles) {
    routine.source += comment(describe_phases(*cache_tiles));
    blocking::emit(unit, routine.name, kernel, *cache_tiles, target);
  } else {
    emit(unit, routine.name, course.graph, course.schedule, target);
  }
  llvm::raw_string_ostream(routine.source) << unit;
  return routine;
}

}  // namespace

codegen::Implementation generate(const ir::Kernel& kernel, const Settings& settings) {
  const std::vector<Way> ways = ways_for(kernel, settings);
  const Way& way = ways[settings.rank % ways.size()];
  codegen::Implementation implementation{.scratch_bytes = way.scratch_bytes};
  if (way.scratch_bytes > 0) implementation.scratch_parts = {{0, way.scratch_bytes}};
  for (const Course& course : way.courses) {
    implementation.predicted_seconds +=
        implementation.routines.emplace_back(make_routine(course, settings)).cost.seconds;
  }
  implementation.scalar_calls = scalar_calls_in(way.courses.front().graph, settings.target);
  return implementation;
}

}  // namespace ricci::cpu
