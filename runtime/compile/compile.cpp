#include <optional>

#include "compiler/support/fail.hpp"
#include "ricci/plan.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/problem/make_problem.hpp"

namespace ricci {
namespace {

void refuse_one_shot_options(const Options& options) {
  const auto refuse_if = [](bool is_set, std::string_view name, std::string_view advice) {
    if (is_set) fail(ErrorKind::argument, "the option {} is for one-shot calls, and not for compile: {}", name, advice);
  };
  refuse_if(options.stream != Stream(), "stream", "give it to Plan::run");
  refuse_if(options.allocator != nullptr, "allocator", "give it to Plan::run");
  refuse_if(options.threads != 0, "threads", "give it to Plan::run");
  refuse_if(options.new_output != nullptr, "new_output", "a plan is given its outputs");
  refuse_if(options.dynamic, "dynamic", "write the extents that change as ? in the specs");
  refuse_if(options.specialize == Specialize::never, "specialize", "a plan is always specialised");
}

template <class Text, class Operand>
Plan solve(Text text, std::span<const Operand> operands, const Options& options) {
  refuse_one_shot_options(options);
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
