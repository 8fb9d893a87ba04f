#include "ricci/einsum.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/cache/plans.hpp"
#include "runtime/plan/problem.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/tensor/state.hpp"

namespace ricci {
namespace {

/// The plan for exactly these tensors. With no outputs, it makes the default one.
Plan plan_for(Expression expression, std::span<const Tensor> inputs, std::span<const Tensor> outputs,
              const Options& options) {
  const Device device = runtime::check_call(inputs, outputs);
  if (options.device && options.device != device) {
    fail(ErrorKind::argument, "the options ask for {}, but the tensors are on {}", to_string(*options.device),
         to_string(device));
  }
  runtime::Problem problem = runtime::pose(expression, options, device);
  problem.inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) problem.inputs.emplace_back(input.state().normalized);
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const Tensor::State& written = outputs[output].state();
    problem.outputs.emplace_back(written.normalized);
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      if (written.addresses.meets(inputs[input].state().addresses)) problem.aliases.push_back({output, input});
    }
  }
  return runtime::find_plan(problem);
}

}  // namespace

Tensor einsum(Expression expression, std::span<const Tensor> operands, const Options& options) {
  const Plan plan = plan_for(expression, operands, {}, options);
  Tensor output = runtime::allocate(plan.outputs().front(), operands.front().device(), options.stream);
  plan.run(operands, {&output, 1}, {.stream = options.stream});
  return output;
}

void einsum_into(Expression expression, std::span<const Tensor> operands, const Tensor& output,
                 const Options& options) {
  plan_for(expression, operands, {&output, 1}, options).run(operands, {&output, 1}, {.stream = options.stream});
}

}  // namespace ricci
