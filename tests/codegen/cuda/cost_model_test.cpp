// The cost models' choices, against the times that were measured on an H100. Nothing is run or timed here.
#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <string>
#include <vector>

#include "cli/bench/suite.hpp"
#include "codegen/cuda/generate.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/implement.hpp"
#include "runtime/problem/make_problem.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace ricci::test {
namespace {

/// For each step of a case, the microseconds of its candidates by their schedules.
using StepTimes = std::map<std::size_t, std::map<std::string, double>>;

struct TimedCase {
  std::string suite;
  std::string name;
  std::string dtype;

  auto operator<=>(const TimedCase&) const = default;
};

std::map<TimedCase, StepTimes> read_candidate_times() {
  std::map<TimedCase, StepTimes> times;
  for (const Row& row : read_table(project_file("bench/h100_candidates.tsv"))) {
    StepTimes& steps = times[{row.at("suite"), row.at("name"), row.at("dtype")}];
    steps[std::stoul(row.at("step"))].emplace(row.at("schedule"), std::stod(row.at("measured_us")));
  }
  return times;
}

/// The schedule that the cost models choose for each step now, written as the table writes it.
std::vector<std::string> chosen_schedules(const TimedCase& timed) {
  const auto suite = cli::read_suite(project_file(fmt::format("bench/suites/{}.tsv", timed.suite)), {});
  const auto found = std::ranges::find(suite, timed.name, &cli::Case::name);
  REQUIRE(found != suite.end());
  std::vector<Spec> specs;
  std::vector<NamedSpec> names;
  for (const cli::Input& input : found->inputs) {
    names.emplace_back(input.name, specs.emplace_back(Spec{parse_dtype(timed.dtype), input.shape}));
  }

  std::vector<std::string> chosen;
  const auto choose = [&](const runtime::Problem& posed) {
    for (const codegen::Implementation& implementation : implement(make_draft(posed), posed)) {
      std::vector<std::string_view> schedules(implementation.routines.size());
      std::ranges::transform(implementation.routines, schedules.begin(), &codegen::Routine::schedule);
      chosen.push_back(fmt::to_string(fmt::join(schedules, " | ")));
    }
  };
  const Options options{.target = "sm_90a"};
  if (found->contraction) {
    runtime::with_problem(found->expression, std::span<const Spec>(specs), options, choose);
  } else {
    runtime::with_problem(found->expression, std::span<const NamedSpec>(names), options, choose);
  }
  return chosen;
}

TEST_CASE("the predicted winner is near the measured one", "[codegen][accuracy]") {
  std::size_t steps = 0;
  std::vector<double> losses;
  for (const auto& [timed, times] : read_candidate_times()) {
    const std::vector<std::string> chosen = chosen_schedules(timed);
    steps += times.size();
    for (const auto& [step, candidates] : times) {
      if (step >= chosen.size() || !candidates.contains(chosen[step])) continue;
      const double best = std::ranges::min(candidates | std::views::values);
      losses.push_back(candidates.at(chosen[step]) / best);
      CAPTURE(timed.suite, timed.name, timed.dtype, step, chosen[step]);
      CHECK(losses.back() < 1.6);
    }
  }
  INFO("If many choices were never timed, make the table again with bench/candidates.sh.");
  REQUIRE(steps > 100);
  REQUIRE(losses.size() * 5 >= steps * 4);

  double sum_of_logs = 0;
  for (const double loss : losses) sum_of_logs += std::log(loss);
  CHECK(std::exp(sum_of_logs / static_cast<double>(losses.size())) < 1.04);
}

}  // namespace
}  // namespace ricci::test
