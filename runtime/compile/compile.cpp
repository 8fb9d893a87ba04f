#include <optional>

#include "ricci/plan.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/problem/make_problem.hpp"

namespace ricci {
namespace {

template <class Text, class Operand, class Solver>
Plan solve(Text text, std::span<const Operand> operands, const Options& options, const Solver& solver) {
  std::optional<Plan> plan;
  runtime::with_problem(text, operands, options, [&](const runtime::Problem& problem) { plan = solver(problem); });
  return *plan;
}

auto solver_with(const runtime::Chooser& choose) {
  return [&choose](const runtime::Problem& problem) { return runtime::make_plan(build_recipe(problem, choose)); };
}

}  // namespace

Plan compile(Expression expression, std::span<const Spec> inputs, const Options& options) {
  return solve(expression, inputs, options, runtime::find_plan);
}

Plan compile(std::string_view program, std::span<const NamedSpec> names, const Options& options) {
  return solve(program, names, options, runtime::find_plan);
}

Plan runtime::compile_with(const Chooser& choose, Expression expression, const std::vector<Spec>& inputs,
                           const Options& options) {
  return solve(expression, std::span(inputs), options, solver_with(choose));
}

Plan runtime::compile_with(const Chooser& choose, std::string_view program, std::span<const NamedSpec> names,
                           const Options& options) {
  return solve(program, names, options, solver_with(choose));
}

}  // namespace ricci
