#include <fmt/core.h>

#include "compiler/ir/layout.hpp"
#include "ricci/plan.hpp"
#include "runtime/cache/plans.hpp"
#include "runtime/plan/build.hpp"
#include "runtime/plan/problem.hpp"
#include "runtime/plan/state.hpp"

namespace ricci {
namespace {

using runtime::Problem;

std::vector<Spec> normalize_all(std::span<const Spec> specs, std::string_view role) {
  std::vector<Spec> normalized;
  for (const Spec& spec : specs) {
    ir::validate(spec, fmt::format("{} {}", role, normalized.size()));
    normalized.push_back(ir::normalize(spec));
  }
  return normalized;
}

/// A bare GPU target has no device, so that its plan is the same on every machine.
std::optional<Device> device_for(const Options& options) {
  if (options.device) return options.device;
  if (options.target.empty()) return Device::best();
  return options.target == runtime::cpu_target ? std::optional(Device::cpu()) : std::nullopt;
}

Plan solve(Expression expression, std::span<const Spec> inputs, const Options& options,
           const std::function<Plan(const Problem&)>& solver) {
  const std::vector<Spec> input_specs = normalize_all(inputs, "operand");
  const std::vector<Spec> output_specs = normalize_all(options.outputs, "output");
  Problem problem = runtime::pose(expression, options, device_for(options));
  problem.inputs.assign(input_specs.begin(), input_specs.end());
  problem.outputs.assign(output_specs.begin(), output_specs.end());
  problem.aliases = options.aliases;
  return solver(problem);
}

}  // namespace

Plan compile(Expression expression, std::span<const Spec> inputs, const Options& options) {
  return solve(expression, inputs, options, runtime::find_plan);
}

Plan runtime::compile_with(const Chooser& choose, Expression expression, const std::vector<Spec>& inputs,
                           const Options& options) {
  return solve(expression, inputs, options,
               [&](const Problem& problem) { return make_plan(build_recipe(problem, choose)); });
}

}  // namespace ricci
