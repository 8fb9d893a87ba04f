#include "runtime/problem/make_problem.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/layout.hpp"
#include "runtime/cache/interfaces.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {
namespace {

std::vector<Spec> normalize_all(std::span<const Spec> specs, std::string_view role) {
  std::vector<Spec> normalized;
  for (const Spec& spec : specs) {
    ir::validate(spec, fmt::format("{} {}", role, normalized.size()));
    normalized.push_back(ir::normalize(spec));
  }
  return normalized;
}

std::optional<Device> device_for(const Options& options) {
  if (options.device) return options.device;
  if (options.target.empty()) return Device::best();
  return backend_for(options.target).implied_device;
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
std::vector<Alias> with_updates(std::vector<Alias> aliases, const Signature& signature) {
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

void complete(Problem problem, const std::vector<Spec>& inputs, const std::vector<Spec>& outputs,
              const UseProblem& use) {
  problem.inputs.assign(inputs.begin(), inputs.end());
  problem.outputs.assign(outputs.begin(), outputs.end());
  use(problem);
}

}  // namespace

void with_problem(Expression expression, std::span<const Spec> inputs, const Options& options, const UseProblem& use) {
  // `{}` is an empty list of either kind.
  if (inputs.empty() && compiler::is_program(expression)) {
    with_problem(expression.text(), std::span<const NamedSpec>(), options, use);
    return;
  }
  Problem problem = make_problem(expression, {}, options, device_for(options));
  problem.aliases = options.aliases;
  const std::vector<Spec> input_specs = normalize_all(inputs, "operand");
  complete(std::move(problem), input_specs, normalize_all(options.outputs, "output"), use);
}

void with_problem(std::string_view program, std::span<const NamedSpec> names, const Options& options,
                  const UseProblem& use) {
  const Signature signature = signature_of(*find_interface(program), names, options.results);
  Problem problem = make_problem(program, signature, options, device_for(options));
  problem.aliases = with_updates(options.aliases, signature);
  const std::vector<Spec> input_specs = look_up(names, signature.inputs);
  complete(std::move(problem), input_specs, look_up(names, signature.outputs), use);
}

}  // namespace ricci::runtime
