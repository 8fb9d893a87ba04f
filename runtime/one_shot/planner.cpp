#include "runtime/one_shot/planner.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include "compiler/support/fail.hpp"
#include "runtime/base/log.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/one_shot/size_classes.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {
namespace {

/// Whether the error is about the problem itself, so that the same one with exact extents may not have it.
bool is_refusal(const Error& error) {
  using enum ErrorKind;
  return std::ranges::count(std::array{syntax, shape, type, argument, limit, memory}, error.kind()) > 0;
}

Planned plan_exactly(const Problem& problem, Device device) {
  const Plan plan = find_plan(problem);
  return {plan, device, plan.outputs()};
}

/// The problem of all calls of about one size. `specs` is to hold what it borrows.
Problem class_of(Problem problem, std::vector<Spec>& specs) {
  specs.assign(problem.inputs.begin(), problem.inputs.end());
  specs.insert(specs.end(), problem.outputs.begin(), problem.outputs.end());
  generalize(specs);
  const auto outputs = specs.begin() + std::ssize(problem.inputs);
  problem.inputs.assign(specs.begin(), outputs);
  problem.outputs.assign(outputs, specs.end());
  return problem;
}

/// Whether a manifest could ask for the plan of a problem's class, as far as the shortest search tells.
bool class_has_plan(const Problem& exact) try {
  std::vector<Spec> specs;
  Problem problem = class_of(exact, specs);
  problem.search = {.steps = 0};
  make_draft(problem);
  return true;
} catch (const Error& error) {
  if (!is_refusal(error)) throw;
  return false;
}

/// The exact plan serves if the expression or the tensors need static extents, and it reports any mistake. It is also
/// sought if the plan of the class was not precompiled, since a run that needed the exact one has recorded only that.
Planned plan_for_class(const Problem& exact, Device device, std::span<const Tensor> inputs,
                       std::span<const Tensor> outputs) {
  std::exception_ptr class_is_missing;
  try {
    std::vector<Spec> specs;
    const Plan plan = find_plan(class_of(exact, specs));
    return {plan, device, Fit(*plan.state().recipe, inputs, outputs).outputs()};
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::not_precompiled) class_is_missing = std::current_exception();
    if (!class_is_missing && !is_refusal(error)) throw;
    log(std::string("planning for exact extents, since ") + error.what());
  }
  try {
    return plan_exactly(exact, device);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_precompiled || !class_is_missing || !class_has_plan(exact)) throw;
    std::rethrow_exception(class_is_missing);
  }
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
  Problem problem = make_problem(expression, std::move(signature), options, device);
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
  return options.dynamic ? plan_for_class(problem, *device, inputs, outputs) : plan_exactly(problem, *device);
}

Tensor new_output(const Spec& spec, Device device, const Options& options) {
  return options.new_output ? options.new_output(spec, device) : allocate(spec, device, options.stream);
}

}  // namespace ricci::runtime
