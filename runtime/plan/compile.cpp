#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/layout.hpp"
#include "ricci/plan.hpp"
#include "runtime/cache/interfaces.hpp"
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

using Solver = std::function<Plan(const Problem&)>;

Solver solver_with(const runtime::Chooser& choose) {
  return [&choose](const Problem& problem) { return runtime::make_plan(build_recipe(problem, choose)); };
}

Plan solve(Problem problem, const std::vector<Spec>& inputs, const std::vector<Spec>& outputs, const Solver& solver) {
  problem.inputs.assign(inputs.begin(), inputs.end());
  problem.outputs.assign(outputs.begin(), outputs.end());
  return solver(problem);
}

Plan solve_einsum(Expression expression, std::span<const Spec> inputs, const Options& options, const Solver& solver) {
  Problem problem = runtime::pose(expression, {}, options, device_for(options));
  problem.aliases = options.aliases;
  const std::vector<Spec> input_specs = normalize_all(inputs, "operand");
  return solve(std::move(problem), input_specs, normalize_all(options.outputs, "output"), solver);
}

/// The normalised specs of those names that have one.
std::vector<Spec> look_up(std::span<const NamedSpec> specs, const std::vector<std::string>& names) {
  std::vector<Spec> normalized;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(specs, name, &NamedSpec::name);
    if (found == specs.end()) continue;
    ir::validate(std::get<Spec>(found->value), name);
    normalized.push_back(ir::normalize(std::get<Spec>(found->value)));
  }
  return normalized;
}

/// A name that is read and then assigned is its own alias.
std::vector<Alias> with_updates(std::vector<Alias> aliases, const runtime::Signature& signature) {
  for (std::size_t output = 0; output < signature.outputs.size(); ++output) {
    for (std::size_t input = 0; input < signature.inputs.size(); ++input) {
      const auto is_pair = [&](const Alias& alias) { return alias.output == output && alias.input == input; };
      if (signature.outputs[output] == signature.inputs[input] && std::ranges::none_of(aliases, is_pair)) {
        aliases.push_back({.output = output, .input = input, .is_exact = true});
      }
    }
  }
  return aliases;
}

Plan solve_statements(std::string_view program, std::span<const NamedSpec> names, const Options& options,
                      const Solver& solver) {
  const runtime::Signature signature = runtime::signature_of(runtime::find_interface(program), names, options.results);
  Problem problem = runtime::pose(program, signature, options, device_for(options));
  problem.aliases = with_updates(options.aliases, signature);
  const std::vector<Spec> input_specs = look_up(names, signature.inputs);
  return solve(std::move(problem), input_specs, look_up(names, signature.outputs), solver);
}

}  // namespace

Plan compile(Expression expression, std::span<const Spec> inputs, const Options& options) {
  // `{}` is an empty list of either kind.
  if (inputs.empty() && compiler::is_program(expression)) {
    return solve_statements(expression.text(), {}, options, runtime::find_plan);
  }
  return solve_einsum(expression, inputs, options, runtime::find_plan);
}

Plan compile(std::string_view program, std::span<const NamedSpec> names, const Options& options) {
  return solve_statements(program, names, options, runtime::find_plan);
}

Plan runtime::compile_with(const Chooser& choose, Expression expression, const std::vector<Spec>& inputs,
                           const Options& options) {
  return solve_einsum(expression, inputs, options, solver_with(choose));
}

Plan runtime::compile_with(const Chooser& choose, std::string_view program, std::span<const NamedSpec> names,
                           const Options& options) {
  return solve_statements(program, names, options, solver_with(choose));
}

}  // namespace ricci
