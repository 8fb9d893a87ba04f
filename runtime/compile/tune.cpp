#include "runtime/compile/tune.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <mutex>

#include "compiler/support/parallel.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/statistics.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/stand_ins.hpp"

namespace ricci::runtime {
namespace {

using codegen::Implementation;
using compiler::Location;

constexpr std::size_t most_candidates = 8;

// A time is the best of a few samples, each of as many runs as make the cost of the events small.
constexpr int rounds = 4;
constexpr double sample_seconds = 0.5e-3;
constexpr double most_runs = 20;

// A slow candidate that is well behind drops out early, but not on one sample, which the host may have held up.
constexpr int least_rounds = 2;
constexpr double hopeless_ratio = 1.15;

/// One implementation of a step.
struct Candidate {
  Implementation implementation;
  Recipe recipe;  ///< Runs that step alone.
  double seconds = std::numeric_limits<double>::infinity();
};

using Contest = std::vector<Candidate>;

/// A draft of one step, whose faults go to a word of the workspace that nobody reads.
Draft isolate(const Draft& draft, compiler::Step step) {
  std::ranges::replace(step.buffers, Location{Location::Region::fault}, Location{.offset = draft.scratch_start});
  const std::int64_t scratch_start = draft.scratch_start + compiler::workspace_alignment;
  return {.recipe = {.target = draft.recipe.target, .workspace_bytes = scratch_start},
          .steps = {std::move(step)},
          .scratch_start = scratch_start};
}

/// For each step, its candidates, compiled.
std::vector<Contest> prepare_contests(const Draft& draft, const Problem& problem) {
  const Tuner& tuner = *backend_for(problem.target).tuner;
  std::vector<Contest> contests(draft.steps.size());
  parallel_for(contests.size(), [&](std::size_t step) {
    const Draft alone = isolate(draft, draft.steps[step]);
    for (const Implementation& entry :
         tuner.shortlist(draft.steps[step].kernel, problem.target, draft.scratch_limit, most_candidates)) {
      contests[step].push_back({entry, assemble(alone, {entry})});
    }
  });
  std::vector<Recipe*> recipes;
  for (Contest& contest : contests) {
    for (Candidate& candidate : contest) recipes.push_back(&candidate.recipe);
  }
  add_binaries(recipes);
  return contests;
}

/// The candidates take turns, so that a change of the card's clock favours none.
void time_contest(Contest& contest, const Call& call) {
  const Backend& backend = backend_of(call.device);
  std::vector<Runner> runners;
  for (Candidate& candidate : contest) {
    runners.push_back(backend.make_runner(std::make_shared<const Recipe>(std::move(candidate.recipe))));
    runners.back()(call);  // Loads its kernels.
  }
  for (int round = 0; round < rounds; ++round) {
    const double leader = std::ranges::min_element(contest, {}, &Candidate::seconds)->seconds;
    for (std::size_t index = 0; index < contest.size(); ++index) {
      double& seconds = contest[index].seconds;
      if (round >= least_rounds && seconds > sample_seconds && seconds > hopeless_ratio * leader) continue;
      const int runs = static_cast<int>(std::max(1.0, sample_seconds / std::max(seconds, sample_seconds / most_runs)));
      const double sample = calls_of(call.device).measure_seconds(call.device.index(), call.stream, [&] {
        for (int run = 0; run < runs; ++run) runners[index](call);
      });
      seconds = std::min(seconds, sample / runs);
    }
  }
}

/// Steps run in order on one workspace, because a temporary may hold offsets or guards that a later step trusts.
void time_contests(std::vector<Contest>& contests, const Draft& draft, Device device) {
  static std::mutex mutex;  // Threads that timed at once would slow each other, and each need memory.
  const std::scoped_lock lock(mutex);
  calls_of(device).synchronize(device.index(), std::nullopt);

  std::int64_t workspace_bytes = 0;
  for (const Contest& contest : contests) {
    for (const Candidate& entry : contest) workspace_bytes = std::max(workspace_bytes, entry.recipe.workspace_bytes);
  }
  const Tensor workspace = Tensor::empty(DType::u8, {workspace_bytes}, device);
  const StandIns stand_ins = make_stand_ins(draft.recipe, device);
  const Call call{.device = device,
                  .stream = {},
                  .inputs = stand_ins.inputs,
                  .outputs = stand_ins.outputs,
                  .scalars = stand_ins.scalars,
                  .workspace = static_cast<std::byte*>(workspace.mutable_data()),
                  .extents = stand_ins.extents};
  for (Contest& contest : contests) time_contest(contest, call);
}

const Candidate& winner_of(const Contest& contest) {
  return *std::ranges::min_element(contest, {}, &Candidate::seconds);
}

CandidateReport report_on(const Candidate& candidate, bool is_chosen) {
  std::vector<std::string_view> families;
  std::vector<std::string_view> schedules;
  for (const codegen::Routine& routine : candidate.implementation.routines) {
    families.emplace_back(routine.family);
    schedules.emplace_back(routine.schedule);
  }
  return {.family = fmt::to_string(fmt::join(families, " ")),
          .schedule = fmt::to_string(fmt::join(schedules, " | ")),
          .predicted_seconds = candidate.implementation.predicted_seconds,
          .measured_seconds = candidate.seconds,
          .is_chosen = is_chosen};
}

}  // namespace

Recipe tune_recipe(const Problem& problem, Device device) {
  const Draft draft = on_worker([&] { return make_draft(problem); });
  ++counters().plans_built;
  std::vector<Contest> contests = prepare_contests(draft, problem);
  if (!contests.empty()) time_contests(contests, draft, device);

  std::vector<Implementation> winners;
  winners.reserve(contests.size());
  for (const Contest& contest : contests) winners.push_back(winner_of(contest).implementation);
  Recipe recipe = assemble(draft, std::move(winners));
  add_binaries({&recipe});
  for (std::size_t step = 0; step < contests.size(); ++step) {
    for (const Candidate& candidate : contests[step]) {
      recipe.steps[step].candidates.push_back(report_on(candidate, &candidate == &winner_of(contests[step])));
    }
  }
  return recipe;
}

}  // namespace ricci::runtime
