#include "codegen/cpu/generate.hpp"

#include <algorithm>
#include <ranges>
#include <string>

#include "codegen/cpu/emit.hpp"
#include "codegen/cpu/schedule.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cpu {
namespace {

constexpr double clock_hertz = 3e9;

/// Adds a parallel axis of extent 1, so that a scalar result is no special case.
void add_unit_axis(ir::Kernel& kernel) {
  kernel.axes.emplace_back();
  for (ir::Access& load : kernel.loads) load.offset.coefficients.push_back(0);
  for (ir::Store& store : kernel.stores) store.access.offset.coefficients.push_back(0);
}

/// A reduction counts as a matrix product if several of its loads are each shared among outputs.
std::string family_of(const ir::Kernel& kernel) {
  if (kernel.stages.empty()) return "map";
  const std::vector<ir::AxisId> parallel = ir::parallel_axes(kernel);
  const auto shared = [&](const ir::Access& load) {
    return std::ranges::any_of(
        parallel, [&](ir::AxisId axis) { return kernel.axes[axis].value > 1 && load.offset.coefficients[axis] == 0; });
  };
  return std::ranges::count_if(kernel.loads, shared) > 1 ? "gemm" : "reduce";
}

/// The text as lines of comment in LLVM IR.
std::string comment(const std::string& text) {
  std::string lines;
  for (const auto line : std::views::split(text, '\n')) {
    if (!line.empty()) lines += "; " + std::string(line.begin(), line.end()) + '\n';
  }
  return lines;
}

}  // namespace

codegen::Implementation generate(ir::Kernel kernel, const Target& target) {
  ensure(std::ranges::all_of(kernel.axes, &ir::Extent::is_static), "a kernel for the CPU has static extents");
  if (ir::parallel_axes(kernel).empty()) add_unit_axis(kernel);
  const Schedule schedule = choose_schedule(kernel, target);

  codegen::Routine routine{.family = family_of(kernel), .schedule = to_string(schedule)};
  routine.name = "ricci_" + routine.family;
  routine.source = comment(ir::to_string(kernel)) + comment(routine.family + ": " + routine.schedule) +
                   emit(kernel, schedule, routine.name);
  routine.geometry.blocks = schedule.tasks;
  for (std::size_t buffer = 0; buffer < kernel.buffers.size(); ++buffer) {
    routine.arguments.push_back({.buffer = buffer});
  }
  return {.routines = {std::move(routine)}, .predicted_seconds = schedule.tile.cycles / clock_hertz};
}

}  // namespace ricci::cpu
