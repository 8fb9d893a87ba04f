#include "runtime/one_shot/planner.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/cache/plans.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/problem.hpp"
#include "runtime/tensor/state.hpp"

namespace ricci::runtime {

Planned plan_for(Expression expression, Signature signature, std::span<const Tensor> inputs,
                 std::span<const Tensor> outputs, const Options& options) {
  std::optional<Device> device = check_tensors(signature, inputs, outputs);
  if (!device) device = options.device ? *options.device : Device::best();
  if (options.device && options.device != device) {
    fail(ErrorKind::argument, "the options ask for {}, but the tensors are on {}", to_string(*options.device),
         to_string(*device));
  }
  Problem problem = pose(expression, std::move(signature), options, device);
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
  const Plan plan = find_plan(problem);
  return {plan, *device, plan.outputs()};
}

}  // namespace ricci::runtime
