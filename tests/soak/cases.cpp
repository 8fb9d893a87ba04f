#include "tests/soak/cases.hpp"

#include <atomic>
#include <cmath>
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
#include "tests/support/random_blocks.hpp"
#include "tests/support/random_constants.hpp"

namespace ricci::soak {
namespace {

using test::Problem;
using test::ProgramProblem;

constexpr double forced_share = 0.75;
constexpr double rounding_share = 0.8;
constexpr int most_cases_of_a_plan = 12;

/// The first seeds of each round are one-shot calls, one with each setting. The last has block-sparse tensors or
/// constants.
constexpr std::uint64_t seeds_of_a_round = 16;

/// What the interpreter may spend on a run of a large program.
constexpr std::int64_t most_interpreted_terms = 200'000;

auto judge_of(const Subject& subject) { return subject.is_large ? test::find_sampled_fault : test::find_fault; }

test::ProgramMethod program_method_of(const Subject& subject) {
  return {.least_decided = 0, .most_terms = subject.is_large ? most_interpreted_terms : INT64_MAX};
}

class Examination {
 public:
  Examination(const Subject& subject, std::uint64_t seed, Device device, bool explains)
      : subject_(&subject),
        device_(device),
        explains_(explains),
        random_(~seed),
        is_forced_(random_.chance(forced_share)) {
    bias_.makes_relays = subject.aim.family == cuda::Family::relay;
    const bool may_round = bias_.makes_relays || subject.aim.family == cuda::Family::gemm;
    if (may_round && random_.chance(rounding_share)) bias_.rounding = reference::Rounding::of_factors;
  }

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
    return judge_of(*subject_)(problem, device_, method);
  }

  std::string check(const ProgramProblem& problem) {
    test::ProgramMethod method = program_method_of(*subject_);
    method.rounding = bias_.rounding;
    method.make_plan = [&](const std::string& text, const std::vector<NamedSpec>& names, const Options& options) {
      return compile(options, text, names);
    };
    return test::find_program_fault(problem, device_, keeping_plan(method));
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
    const auto make = [&](const Options& own) { return test::compile_with(choose, problem..., own, bias_); };
    const cuda::Family family = subject_->aim.family;
    return family == cuda::Family::chain ? test::frugal_plan(options, make) : make(options);
  }

  const Subject* subject_;
  Device device_;
  bool explains_;
  test::Random random_;
  bool is_forced_;
  test::Bias bias_;
  std::atomic<std::size_t> served_ = 0;
  std::optional<Plan> plan_;
};

/// Makes the call that a user would, so the library chooses what runs.
Outcome run_one_shot(const Subject& subject, Device device, Specialize setting) {
  const Counts counts = count_one_shot(setting);
  if (const auto* problem = std::get_if<Problem>(&subject.problem)) {
    return {counts, judge_of(subject)(*problem, device, {.one_shot = setting})};
  }
  test::ProgramMethod method = program_method_of(subject);
  method.one_shot = setting;
  // A stand-in is made for typical extents, at which a product may count as large.
  if (setting != Specialize::always) method.rounding = reference::Rounding::of_factors;
  return {counts, test::find_program_fault(std::get<ProgramProblem>(subject.problem), device, method)};
}

/// They compile nothing, so one seed runs many.
Outcome run_block_cases(std::uint64_t seed, double scale, Device device) {
  constexpr std::int64_t count = 8;
  std::string fault;
  for (std::int64_t index = 0; index < count && fault.empty(); ++index) {
    fault =
        test::find_block_fault(test::random_block_case(seed * count + index, scale * (index == 0 ? 3e7 : 1e6)), device);
  }
  return {count_cases(block_sparse, count), fault};
}

/// The last seed of a round has no subject. It goes to block-sparse tensors and to constants in turn.
std::optional<std::uint64_t> round_ended_by(std::uint64_t seed, std::optional<Specialize> one_shot) {
  if (one_shot || seed % seeds_of_a_round != seeds_of_a_round - 1) return std::nullopt;
  return seed / seeds_of_a_round;
}

}  // namespace

std::string describe_cases(std::uint64_t seed, double scale, std::optional<Specialize> one_shot) {
  const std::optional<std::uint64_t> round = round_ended_by(seed, one_shot);
  if (!round) return to_string(draw_subject(seed, scale));
  return *round % 2 == 0 ? "einsums of block-sparse tensors" : "a program with a constant";
}

Outcome run_cases(std::uint64_t seed, double scale, Device device, std::optional<Specialize> one_shot, bool explains) {
  if (const std::optional<std::uint64_t> round = round_ended_by(seed, one_shot)) {
    if (*round % 2 == 0) return run_block_cases(*round / 2, scale, device);
    return {count_cases(constants, 1), test::find_constant_fault(*round / 2, 2 + std::llround(200 * scale), device)};
  }
  const Subject subject = draw_subject(seed, scale);
  if (const std::uint64_t turn = seed % seeds_of_a_round; !one_shot && turn < test::specialize_settings.size()) {
    one_shot = test::specialize_settings.at(turn);
  }
  if (one_shot) return run_one_shot(subject, device, *one_shot);
  return std::visit([&](const auto& problem) { return Examination(subject, seed, device, explains).run(problem); },
                    subject.problem);
}

}  // namespace ricci::soak
