#include "ricci/einsum.hpp"

#include "compiler/ir/layout.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/base/per_thread.hpp"
#include "runtime/one_shot/recent.hpp"
#include "runtime/plan/fit.hpp"

namespace ricci {
namespace {

std::shared_ptr<const runtime::Planned> plan_einsum(Expression expression, std::span<const Tensor> inputs,
                                                    std::span<const Tensor> outputs, const Options& options) {
  auto& recent = runtime::per_thread<runtime::RecentCalls>();
  recent.describe(expression, options).add('e').add(inputs.size());
  for (const Tensor& input : inputs) recent.describe(input);
  for (const Tensor& output : outputs) {
    recent.describe(output);
    for (const Tensor& input : inputs) recent.describe_overlap(output, input);
  }
  return recent.find(options.stream, [&](const auto& use) {
    if (inputs.empty() && !compiler::is_program(expression)) {
      fail(ErrorKind::shape, "an einsum needs at least one operand");
    }
    use(runtime::Planner(expression, {}, inputs, outputs, options));
  });
}

void run_planned(const runtime::Planned& planned, std::span<const Tensor> operands, const Tensor& output,
                 const Options& options) {
  if (const runtime::ShapeFreePlan* plan = planned.shape_free()) {
    plan->run(operands, output, runtime::run_options(options));
  } else {
    planned.compiled().plan.run(operands, {&output, 1}, runtime::run_options(options));
  }
}

const Spec& given_output(const Options& options) {
  if (options.outputs.size() > 1) {
    fail(ErrorKind::shape, "an einsum has one output but was given {}", options.outputs.size());
  }
  if (!options.outputs.front().dynamic.empty()) {
    fail(ErrorKind::argument, "Options::outputs has a dynamic extent, which only ricci::compile takes");
  }
  ir::validate_writable(options.outputs.front(), "the output");
  return options.outputs.front();
}

}  // namespace

Tensor einsum(Expression expression, std::span<const Tensor> operands, const Options& options) {
  if (!options.outputs.empty() && !operands.empty()) {
    Tensor output = runtime::new_output(given_output(options), operands.front().device(), options);
    einsum_into(expression, operands, output, options);
    return output;
  }
  const auto planned = plan_einsum(expression, operands, {}, options);
  const Spec& spec =
      planned->shape_free() != nullptr ? planned->shape_free()->output : planned->compiled().outputs.front();
  Tensor output = runtime::new_output(spec, planned->device, options);
  run_planned(*planned, operands, output, options);
  return output;
}

void einsum_into(Expression expression, std::span<const Tensor> operands, const Tensor& output,
                 const Options& options) {
  if (!options.outputs.empty()) {
    runtime::Fit({.outputs = {ir::normalize(given_output(options))}}, {}, std::span(&output, 1));
  }
  run_planned(*plan_einsum(expression, operands, {&output, 1}, options), operands, output, options);
}

}  // namespace ricci
