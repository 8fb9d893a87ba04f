#include "runtime/report/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/float_mode.hpp"
#include "compiler/support/names.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/stand_ins.hpp"
#include "runtime/report/phrases.hpp"

namespace ricci::runtime {
namespace {

using compiler::Location;

// A time is the best of a few samples, each of as many runs as make the cost of the clock small.
constexpr int enough_rounds = 6;
constexpr double enough_seconds = 1;
constexpr double sample_seconds = 0.2e-3;
constexpr double most_runs = 10;

/// A new team of the CPU's threads may take this long to get a core for each, and to be trusted with work again.
constexpr double settling_seconds = 0.3;

/// For each step, a runner of its launches alone, on the first slice. What their gathers get wrong goes to `fault`.
std::vector<Runner> runners_of_steps(const Recipe& recipe, void* fault) {
  std::vector<Recipe> parts(recipe.steps.size(), {.target = recipe.target, .kernel_library = recipe.kernel_library});
  for (Launch launch : recipe.launches) {
    Recipe& part = parts[launch.step];
    part.sources.push_back(recipe.sources[launch.binary]);
    part.binaries.push_back(recipe.binaries[launch.binary]);
    launch.binary = part.launches.size();
    std::ranges::replace(launch.arguments, Location{Location::Region::fault},
                         Location{Location::Region::number, 0, std::bit_cast<std::int64_t>(fault)});
    part.launches.push_back(std::move(launch));
  }
  std::vector<Runner> runners;
  runners.reserve(parts.size());
  for (Recipe& part : parts) {
    runners.push_back(backend_for(recipe.target).make_runner(std::make_shared<const Recipe>(std::move(part))));
  }
  return runners;
}

/// The steps take turns in their order, so each finds its operands, and the caches, much as a run leaves them.
std::vector<double> time_steps(const std::vector<Runner>& runners, const Call& call, double least_seconds) {
  for (const Runner& runner : runners) runner(call);  // Loads its kernels, and touches its memory.
  std::vector<double> best(runners.size(), INFINITY);
  double spent = 0;
  for (int round = 0; (round < enough_rounds || spent < least_seconds) && spent < enough_seconds; ++round) {
    for (std::size_t step = 0; step < runners.size(); ++step) {
      const auto runs = static_cast<int>(std::clamp(sample_seconds / best[step], 1.0, most_runs));
      const double sample = calls_of(call.device).measure_seconds(call.device.index(), call.stream, [&] {
        for (int run = 0; run < runs; ++run) runners[step](call);
      });
      best[step] = std::min(best[step], sample / runs);
      spent += sample;
    }
  }
  return best;
}

/// The times of one run of each step, and how many slices of dynamic extents repeat them all.
std::pair<std::vector<double>, double> time_recipe(const Recipe& recipe, Device device, int threads) {
  const StandIns stand_ins = make_stand_ins(recipe, device);
  const Fit fit(recipe, std::span(stand_ins.inputs), std::span(stand_ins.outputs));
  check_call(recipe, stand_ins.inputs, stand_ins.outputs);
  const Tensor workspace = Tensor::empty(DType::u8, {fit.workspace_bytes() + 1}, device);
  const Tensor fault = Tensor::zeros(DType::u32, {1}, device);
  const Call call{device,
                  {},
                  stand_ins.inputs,
                  stand_ins.outputs,
                  stand_ins.scalars,
                  static_cast<std::byte*>(workspace.mutable_data()),
                  fit.extents(),
                  fit.slot_offsets(),
                  threads};
  double slices = 1;
  for (const compiler::DynamicCut& cut : recipe.dynamics.cuts) {
    slices *= static_cast<double>(divide_up(call.extents[cut.whole], call.extents[cut.slice]));
  }
  const bool has_team =
      calls_of(device).is_host && calls_of(device).host_threads(threads) > 1 &&
      std::ranges::any_of(recipe.launches, [](const Launch& launch) { return launch.geometry.blocks > 1; });
  return {time_steps(runners_of_steps(recipe, fault.mutable_data()), call, has_team ? settling_seconds : 0), slices};
}

StepTime judge(const Recipe& recipe, std::size_t index, double seconds, const Ceilings& ceilings) {
  const StepReport& step = recipe.steps[index];
  const auto launches = std::ranges::equal_range(recipe.launches, index, {}, &Launch::step);
  const std::int64_t tasks = launches.front().geometry.blocks;
  const double slowdown = static_cast<double>(std::min(tasks, ceilings.planned_threads)) /
                          static_cast<double>(std::min(tasks, ceilings.threads));
  const auto [floor, bound] =
      std::max({std::pair(step.bytes / ceilings.bytes_per_second, "memory"),
                std::pair(step.least_cycles / ceilings.cycles_per_second, "arithmetic"),
                std::pair(static_cast<double>(launches.size()) * ceilings.launch_seconds, "launch")});
  StepTime time{index, seconds, slowdown * step.predicted_seconds, std::min(floor, seconds), bound};
  if (2 * floor >= seconds) return time;
  if (const std::vector<Note> notes = notes_of(recipe, index); !notes.empty()) {
    time.bound = notes.front().kind;
  } else if (step.operations > 2 * step.flops && time.bound != "launch") {
    time.bound = "functions";
  }
  return time;
}

}  // namespace

Measurement measure(const Recipe& recipe, const ReportOptions& options) {
  const Backend& backend = backend_for(recipe.target);
  const Device device = options.device ? *options.device : backend.find_device(recipe.target);
  check_threads(options.threads);
  Measurement measurement{.device = device.name()};
  if (calls_of(device).is_host) {
    measurement.device += ", " + counted(calls_of(device).host_threads(options.threads), "thread");
  }
  if (recipe.steps.empty()) return measurement;

  const DefaultFloatMode mode;
  const auto [seconds, slices] = time_recipe(recipe, device, options.threads);
  const std::vector<double> runs = count_step_runs(recipe);
  std::map<int, Ceilings> ceilings;  // For each power of two of bytes.
  for (std::size_t step = 0; step < seconds.size(); ++step) {
    const double bytes = recipe.steps[step].bytes;
    const auto [known, is_new] = ceilings.try_emplace(std::ilogb(bytes + 1));
    if (is_new) known->second = backend.ceilings(recipe.target, bytes, options.threads);
    StepTime& time = measurement.steps.emplace_back(judge(recipe, step, seconds[step], known->second));
    for (double* figure : {&time.seconds, &time.predicted_seconds, &time.floor_seconds}) *figure *= runs[step] * slices;
    measurement.seconds += time.seconds;
    measurement.predicted_seconds += time.predicted_seconds;
  }
  std::ranges::stable_sort(measurement.steps, std::greater(), &StepTime::seconds);
  return measurement;
}

}  // namespace ricci::runtime
