#include "tests/soak/cases.hpp"

#include <atomic>
#include <iostream>
#include <optional>
#include <set>

#include "tests/soak/candidates.hpp"
#include "tests/soak/subject.hpp"
#include "tests/soak/tally.hpp"
#include "tests/support/check_program.hpp"
#include "tests/support/check_samples.hpp"
#include "tests/support/choose.hpp"
#include "tests/support/dynamic.hpp"
#include "tests/support/frugal.hpp"

namespace ricci::soak {
namespace {

using test::Problem;
using test::ProgramProblem;

constexpr double forced_share = 0.75;
constexpr int most_cases_of_a_plan = 12;

/// What the interpreter may spend on a run of a large program.
constexpr std::int64_t most_interpreted_terms = 200'000;

class Examination {
 public:
  Examination(const Subject& subject, std::uint64_t seed, Device device, bool explains)
      : subject_(&subject),
        device_(device),
        explains_(explains),
        random_(~seed),
        is_forced_(random_.chance(forced_share)) {}

  template <class AnyProblem>
  Outcome run(const AnyProblem& problem) {
    std::string fault = check(problem);
    std::set<std::string> checked = {test::to_string(problem)};
    for (int tries = 1; tries < most_cases_of_a_plan && subject_->is_dynamic && fault.empty(); ++tries) {
      const AnyProblem other = test::with_other_extents(problem, *plan_, random_);
      if (checked.insert(test::to_string(other)).second) fault = check(other);
    }
    return {plan_ ? count_plan(*plan_, std::ssize(checked), is_forced_) : Counts(), fault};
  }

 private:
  std::string check(const Problem& problem) {
    const test::Method method = keeping_plan(test::Method{[&](const Problem& posed, const Options& options) {
      return compile(options, posed.expression, posed.inputs);
    }});
    return (subject_->is_large ? test::find_sampled_fault : test::find_fault)(problem, device_, method);
  }

  std::string check(const ProgramProblem& problem) {
    const auto make_plan = [&](const std::string& text, const std::vector<NamedSpec>& names, const Options& options) {
      return compile(options, text, names);
    };
    return test::find_program_fault(
        problem, device_,
        keeping_plan(test::ProgramMethod{.make_plan = make_plan,
                                         .least_decided = 0,
                                         .most_terms = subject_->is_large ? most_interpreted_terms : INT64_MAX}));
  }

  /// The first case makes the plan, and the others use it again.
  template <class AnyMethod>
  AnyMethod keeping_plan(AnyMethod method) {
    if (subject_->is_dynamic) method = test::with_dynamic_extents(served_, method);
    method.make_plan = [this, make_plan = method.make_plan](const auto&... arguments) {
      if (plan_) return *plan_;
      plan_ = make_plan(arguments...);
      if (explains_) std::cout << to_string(*subject_) << '\n' << plan_->explain() << '\n' << std::flush;
      return *plan_;
    };
    return method;
  }

  Plan compile(const Options& options, const auto&... problem) {
    const test::Chooser choose = [&](const ir::Kernel& kernel, const cuda::Settings& settings) {
      return is_forced_ ? draw_candidate(kernel, settings, subject_->aim, random_) : cuda::generate(kernel, settings);
    };
    const auto make = [&](const Options& own) { return test::compile_with(choose, problem..., own); };
    const cuda::Family family = subject_->aim.family;
    return family == cuda::Family::chain || family == cuda::Family::relay ? test::frugal_plan(options, make)
                                                                          : make(options);
  }

  const Subject* subject_;
  Device device_;
  bool explains_;
  test::Random random_;
  bool is_forced_;
  std::atomic<std::size_t> served_ = 0;
  std::optional<Plan> plan_;
};

}  // namespace

Outcome run_cases(std::uint64_t seed, double scale, Device device, bool explains) {
  const Subject subject = draw_subject(seed, scale);
  return std::visit([&](const auto& problem) { return Examination(subject, seed, device, explains).run(problem); },
                    subject.problem);
}

}  // namespace ricci::soak
