#include <optional>

#include "ricci/plan.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/problem/make_problem.hpp"

namespace ricci {
namespace {

template <class Text, class Operand>
Plan solve(Text text, std::span<const Operand> operands, const Options& options) {
  std::optional<Plan> plan;
  runtime::with_problem(text, operands, options,
                        [&](const runtime::Problem& problem) { plan = runtime::find_plan(problem); });
  return *plan;
}

}  // namespace

Plan compile(Expression expression, std::span<const Spec> inputs, const Options& options) {
  return solve(expression, inputs, options);
}

Plan compile(std::string_view program, std::span<const NamedSpec> names, const Options& options) {
  return solve(program, names, options);
}

}  // namespace ricci
