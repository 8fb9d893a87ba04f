#include "runtime/one_shot/planner.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/cache/plans.hpp"
#include "runtime/log.hpp"
#include "runtime/one_shot/size_classes.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/problem.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/tensor/state.hpp"

namespace ricci::runtime {
namespace {

/// Gives nothing if the expression or the tensors need static extents. The exact plan then reports any mistake.
std::optional<Planned> plan_for_class(Problem problem, Device device, std::span<const Tensor> inputs,
                                      std::span<const Tensor> outputs) try {
  std::vector<Spec> specs(problem.inputs.begin(), problem.inputs.end());
  specs.insert(specs.end(), problem.outputs.begin(), problem.outputs.end());
  generalize(specs);
  problem.inputs.assign(specs.begin(), specs.begin() + std::ssize(inputs));
  problem.outputs.assign(specs.begin() + std::ssize(inputs), specs.end());
  const Plan plan = find_plan(problem);
  return Planned{plan, device, Fit(*plan.state().recipe, inputs, outputs).outputs()};
} catch (const Error& error) {
  const ErrorKind kind = error.kind();
  if (kind == ErrorKind::internal || kind == ErrorKind::device || kind == ErrorKind::not_precompiled) throw;
  log(std::string("planning for exact extents, since ") + error.what());
  return std::nullopt;
}

}  // namespace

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
  if (options.dynamic) {
    if (std::optional<Planned> planned = plan_for_class(problem, *device, inputs, outputs)) return std::move(*planned);
  }
  const Plan plan = find_plan(problem);
  return {plan, *device, plan.outputs()};
}

Tensor new_output(const Spec& spec, Device device, const Options& options) {
  return options.new_output ? options.new_output(spec, device) : allocate(spec, device, options.stream);
}

}  // namespace ricci::runtime
