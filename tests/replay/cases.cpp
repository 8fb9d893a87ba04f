#include "tests/replay/cases.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

#include "cli/bench/suite.hpp"
#include "compiler/support/overloaded.hpp"
#include "tests/soak/subject.hpp"

namespace ricci::replay {
namespace {

constexpr std::array targets = {"sm_90a", "cpu", "sm_90a", "sm_80", "sm_100"};
constexpr std::uint64_t soak_seeds = 700;

struct Arithmetic {
  DType type;
  Precision precision = Precision::full;
};

constexpr std::array<Arithmetic, 7> arithmetics = {{{DType::f32},
                                                    {DType::bf16},
                                                    {DType::f64},
                                                    {DType::c64},
                                                    {DType::f32, Precision::tf32},
                                                    {DType::c128},
                                                    {DType::f32, Precision::fast}}};

Spec with_dynamic_extents(Spec spec) {
  for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
    if (spec.shape[axis] >= 64) spec.dynamic.push_back({axis, 1});
  }
  return spec;
}

Case suite_case(const cli::Case& row, std::size_t turn) {
  const std::size_t variant = turn % targets.size();
  Arithmetic arithmetic = arithmetics.at(turn % arithmetics.size());
  if (!row.dtype.empty() && variant < 2) arithmetic = {parse_dtype(row.dtype)};
  const bool is_dynamic = variant >= 2 && turn % 11 < 2;

  Case made{.name = fmt::format("{}-{}", row.name, variant),
            .text = row.expression,
            .options = {.target = targets.at(variant), .precision = arithmetic.precision}};
  if (variant >= 2 && turn % 3 == 0) made.options.memory_limit = 1 << 24;
  std::vector<Spec> specs;
  std::vector<NamedSpec> names;
  for (const cli::Input& input : row.inputs) {
    const Spec spec{arithmetic.type, input.shape};
    names.emplace_back(input.name, specs.emplace_back(is_dynamic ? with_dynamic_extents(spec) : spec));
  }
  made.operands = specs;
  if (!row.contraction) made.operands = names;
  return made;
}

Case soak_case(std::uint64_t seed) {
  const soak::Subject subject = soak::draw_subject(seed, 1);
  const Overloaded convert{
      [](const test::Problem& problem) { return Case{{}, problem.expression, problem.inputs, options_for(problem)}; },
      [](const test::ProgramProblem& problem) {
        const auto [names, options] = compile_arguments(problem);
        return Case{{}, problem.text, names, options};
      }};
  Case made = std::visit(convert, subject.problem);
  made.name = fmt::format("soak-{}", seed);
  made.options.target = targets.at(seed % targets.size());
  if (subject.aim.family == cuda::Family::chain || subject.aim.family == cuda::Family::relay) {
    made.options.memory_limit = 0;
  }
  return made;
}

}  // namespace

std::vector<Case> list_cases(const std::filesystem::path& suites) {
  std::vector<Case> cases;
  const std::filesystem::directory_iterator listing(suites);
  for (const std::filesystem::path& suite : std::set<std::filesystem::path>(begin(listing), end(listing))) {
    std::size_t turn = 0;
    for (const cli::Case& row : cli::read_suite(suite, {})) {
      for (std::size_t variant = 0; variant < targets.size(); ++variant) {
        cases.push_back(suite_case(row, turn++));
        cases.back().name.insert(0, suite.stem().string() + '-');
      }
    }
  }
  for (std::uint64_t seed = 0; seed < soak_seeds; ++seed) cases.push_back(soak_case(seed));
  return cases;
}

}  // namespace ricci::replay
