#include "runtime/one_shot/any_extents.hpp"

#include <algorithm>
#include <bit>

#include "compiler/analysis/dag.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/bounded_map.hpp"
#include "runtime/base/log.hpp"
#include "runtime/base/per_thread.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/one_shot/size_classes.hpp"
#include "runtime/one_shot/stakes.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/state.hpp"

namespace ricci::runtime {
namespace {

/// A dynamic plan whose extents may be any is taken to need this much longer than the exact one.
constexpr double lost_share = 0.5;

/// What the optimiser makes of one problem. It stands for all of its class whose extents are within a factor of 4.
struct Survey {
  bool is_as_fused = true;
  double steps = 1;
  double seconds_per_element = 0;  ///< Of the exact plan, for each element of its tensors.
  double launch_seconds = 0;
};

struct Surveys : BoundedMap<Survey, most_plans_in_memory> {
  std::uint64_t epoch = 0;
};

double count_elements(const Problem& problem) {
  double sum = 1;
  for (const Spec& input : problem.inputs) sum += static_cast<double>(ir::element_count(input.shape));
  return sum;
}

Survey make_survey(const Problem& exact, const Problem& general) {
  const std::size_t general_steps = make_draft(general).steps.size();
  const Draft draft = make_draft(exact);
  const compiler::CostModel costs = backend_for(exact.target).costs(exact.target);
  Survey survey{.is_as_fused = general_steps <= draft.steps.size() || draft.steps.empty(),
                .steps = static_cast<double>(std::max<std::size_t>(draft.steps.size(), 1))};
  for (const compiler::Step& step : draft.steps) {
    const compiler::Rates rates = costs.rates(step.kernel.buffers.front().type);
    survey.seconds_per_element +=
        (rates.seconds(flops(step.kernel), bytes_moved(step.kernel)) - rates.launch_seconds) / count_elements(exact);
    survey.launch_seconds += rates.launch_seconds;
  }
  return survey;
}

/// That of the first such problem which this thread has met lately.
Survey survey_of(const Problem& exact, const Problem& general) {
  std::string key = key_of(general);
  for (const Spec& input : exact.inputs) {
    for (const std::int64_t extent : input.shape) {
      key += static_cast<char>(std::bit_width(static_cast<std::uint64_t>(extent)) / 2);
    }
  }
  auto& surveys = per_thread<Surveys>();
  if (std::exchange(surveys.epoch, plan_epoch()) != plan_epoch()) surveys.clear();
  if (const Survey* known = surveys.find(key)) return *known;
  const Survey survey = on_worker([&] { return make_survey(exact, general); });
  return surveys.put(std::move(key), survey);
}

std::vector<Spec> copies_of(const Problem::Specs& specs) { return {specs.begin(), specs.end()}; }

/// Throws unless the plan of the general problem can run the exact one.
Plan fitted_plan(const Problem& general, const Problem& exact) {
  Plan plan = find_plan(general);
  const Fit fit(*plan.state().recipe, copies_of(exact.inputs), copies_of(exact.outputs));
  return plan;
}

}  // namespace

std::optional<AnyExtents> plan_for_any_extents(const Problem& problem, Specialize setting) try {
  std::vector<Spec> specs;
  Problem general = class_of(problem, specs, to_any_extents);
  general.is_recorded = false;
  if (std::ranges::all_of(specs, [](const Spec& spec) { return spec.dynamic.empty(); })) return std::nullopt;

  if (setting == Specialize::never) return AnyExtents{fitted_plan(general, problem)};

  const Survey survey = survey_of(problem, general);
  const double seconds = survey.launch_seconds + survey.seconds_per_element * count_elements(problem);
  Stakes stakes{seconds, lost_share * seconds, survey.steps};
  if (!survey.is_as_fused || calls_to_repay(stakes, problem.target) == 0) {
    log(survey.is_as_fused ? "specialising at once, since that pays"
                           : "specialising at once, since dynamic extents would fuse less");
    return std::nullopt;
  }
  // Being made for large extents, it may pack factors or split sums.
  const Plan plan = fitted_plan(general, problem);
  stakes.lost_seconds +=
      std::max(static_cast<double>(plan.kernels().size()) / survey.steps - 1, 0.0) * survey.launch_seconds;
  return AnyExtents{plan, calls_to_repay(stakes, problem.target)};
} catch (const Error& error) {
  if (!is_refusal(error) && error.kind() != ErrorKind::not_precompiled) throw;
  log(std::string("specialising at once, since with dynamic extents ") + error.what());
  return std::nullopt;
}

}  // namespace ricci::runtime
