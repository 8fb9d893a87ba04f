// The calls that plan for exactly the tensors that they are given, and then run.
#include <algorithm>

#include "compiler/support/fail.hpp"
#include "ricci/einsum.hpp"
#include "ricci/statements.hpp"
#include "runtime/cache/interfaces.hpp"
#include "runtime/cache/plans.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/problem.hpp"
#include "runtime/tensor/state.hpp"

namespace ricci {
namespace {

using runtime::Signature;

struct Planned {
  Plan plan;
  Device device;
};

/// An output that is not among `outputs` gets the default spec.
Planned plan_for(Expression expression, Signature signature, std::span<const Tensor> inputs,
                 std::span<const Tensor> outputs, const Options& options) {
  std::optional<Device> device = runtime::check_tensors(signature, inputs, outputs);
  if (!device) device = options.device ? *options.device : Device::best();
  if (options.device && options.device != device) {
    fail(ErrorKind::argument, "the options ask for {}, but the tensors are on {}", to_string(*options.device),
         to_string(*device));
  }
  runtime::Problem problem = runtime::pose(expression, std::move(signature), options, device);
  problem.inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) problem.inputs.emplace_back(input.state().normalized);
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const Tensor::State& written = outputs[output].state();
    problem.outputs.emplace_back(written.normalized);
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      const Tensor::State& read = inputs[input].state();
      if (written.addresses.meets(read.addresses)) {
        problem.aliases.push_back({output, input, written.is_same_view(read)});
      }
    }
  }
  return {runtime::find_plan(problem), *device};
}

Planned plan_einsum(Expression expression, std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                    const Options& options) {
  if (inputs.empty() && !compiler::is_program(expression)) {
    fail(ErrorKind::shape, "an einsum needs at least one operand");
  }
  return plan_for(expression, {}, inputs, outputs, options);
}

/// The tensors of those names that are bound.
std::vector<Tensor> look_up(std::span<const Binding> bindings, std::span<const std::string> names) {
  std::vector<Tensor> tensors;
  tensors.reserve(names.size());
  for (const std::string& name : names) {
    const auto found = std::ranges::find(bindings, name, &Binding::name);
    if (found != bindings.end()) tensors.push_back(std::get<Tensor>(found->value));
  }
  return tensors;
}

std::vector<Tensor> run_statements(std::string_view program, const compiler::Interface& interface,
                                   std::span<const Binding> bindings, std::span<const std::string> results,
                                   const Options& options) {
  if (!options.results.empty()) {
    fail(ErrorKind::argument, "Options::results is for ricci::compile: give the names to ricci::run_for instead");
  }
  Signature signature = runtime::signature_of(interface, bindings, results);
  const std::vector<Tensor> inputs = look_up(bindings, signature.inputs);
  const std::vector<Tensor> outputs = look_up(bindings, signature.outputs);
  const auto [plan, device] = plan_for(program, std::move(signature), inputs, outputs, options);

  std::vector<Binding> completed;
  if (outputs.size() < plan.outputs().size()) {
    completed.reserve(bindings.size() + plan.outputs().size());
    completed.assign(bindings.begin(), bindings.end());
    for (std::size_t index = outputs.size(); index < plan.outputs().size(); ++index) {
      completed.emplace_back(plan.output_names()[index],
                             runtime::allocate(plan.outputs()[index], device, options.stream));
    }
    bindings = completed;
  }
  plan.run(bindings, {.stream = options.stream});
  return look_up(bindings, results);
}

}  // namespace

Tensor einsum(Expression expression, std::span<const Tensor> operands, const Options& options) {
  const auto [plan, device] = plan_einsum(expression, operands, {}, options);
  Tensor output = runtime::allocate(plan.outputs().front(), device, options.stream);
  plan.run(operands, {&output, 1}, {.stream = options.stream});
  return output;
}

void einsum_into(Expression expression, std::span<const Tensor> operands, const Tensor& output,
                 const Options& options) {
  const Plan plan = plan_einsum(expression, operands, {&output, 1}, options).plan;
  plan.run(operands, {&output, 1}, {.stream = options.stream});
}

Tensor run(std::string_view program, std::span<const Binding> bindings, const Options& options) {
  const compiler::Interface& interface = runtime::find_interface(program);
  return run_statements(program, interface, bindings, {&interface.result, 1}, options).front();
}

std::vector<Tensor> run_for(std::string_view program, std::span<const Binding> bindings,
                            const std::vector<std::string>& results, const Options& options) {
  return run_statements(program, runtime::find_interface(program), bindings, results, options);
}

ProgramNames names_in(std::string_view program) {
  const compiler::Interface& interface = runtime::find_interface(program);
  return {.read = interface.read, .assigned = interface.assigned, .result = interface.result};
}

}  // namespace ricci
