#include "tests/support/check.hpp"

#include <fmt/format.h>

#include <array>

#include "compiler/frontend/build_program.hpp"
#include "compiler/ir/types.hpp"
#include "tests/support/random.hpp"
#include "tests/support/tolerance.hpp"
#include "tests/support/trial.hpp"

namespace ricci::test {
namespace {

using reference::Wide;
using Fill = decltype(Method::fill);

// From here on, the promised bound is wide enough to hide a lost term.
constexpr std::int64_t long_sum = 500;

/// One run of a problem: its memory beforehand, and what the reference makes of it.
class Trial {
 public:
  Trial(const Problem& problem, const Fill& fill) : problem_(&problem) {
    for (std::size_t input = 0; input < problem.inputs.size(); ++input) {
      scene_.add(fmt::format("input {}", input), problem.inputs[input],
                 problem.overlap && problem.overlap->input == input);
      scene_.fill(input, [&](std::int64_t position) { return fill(input, position); });
    }
    std::vector<reference::Operand> operands(problem.inputs.size());
    for (std::size_t input = 0; input < operands.size(); ++input) operands[input] = scene_.operand(input);
    expected_ = reference::evaluate(problem.expression, operands, working_type(problem));

    const Spec spec = problem.output.value_or(expected_.spec);
    output_ = problem.overlap ? scene_.add_over("the output", spec, problem.overlap->input, problem.overlap->shift)
                              : scene_.add("the output", spec, true);
  }

  bool has_long_inexact_sums() const {
    return expected_.terms >= long_sum && ir::class_of(expected_.spec.dtype) >= ir::TypeClass::floating;
  }

  /// Runs `evaluate(inputs, output)` on a copy of the scene, and says what is wrong afterwards.
  template <class Evaluate>
  std::string run(Device device, const Evaluate& evaluate, bool whole_numbers) const {
    const Scene after = scene_.after(
        device, [&](std::span<const Tensor> tensors) { evaluate(tensors.first(output_), tensors[output_]); });
    const reference::Operand output = after.operand(output_);
    const std::string wrong = compare(reference::read(output), output.spec.dtype, expected_,
                                      {problem_->inputs.size(), problem_->precision, whole_numbers});
    return wrong.empty() ? after.find_stray_bytes(scene_, std::span(&output_, 1)) : wrong;
  }

 private:
  const Problem* problem_;
  Scene scene_;
  std::size_t output_ = 0;  ///< It follows the inputs.
  reference::Result expected_;
};

std::string run_trials(const Problem& problem, Device device, const Method& method, const std::optional<Plan>& plan) {
  const auto evaluate = std::bind_front(test::evaluate, problem, method, plan);
  if (method.fill) return Trial(problem, method.fill).run(device, evaluate, false);

  // Sums of bools are all true unless the terms are rare.
  Random random(problem.seed);
  const double density = random.pick(std::array{0.7, 0.3, 0.05});
  const Trial trial(problem, [&](std::size_t input, std::int64_t) {
    return random_value(random, problem.inputs[input].dtype, density);
  });
  std::string fault = trial.run(device, evaluate, false);
  if (!fault.empty() || !trial.has_long_inexact_sums()) return fault;

  const Fill whole = [&](std::size_t input, std::int64_t) { return whole_value(random, problem.inputs[input].dtype); };
  return Trial(problem, whole).run(device, evaluate, true);
}

}  // namespace

DType working_type(const Problem& problem) {
  const compiler::Request request{.inputs = problem.inputs, .outputs = {problem.output}, .dtype = problem.dtype};
  const ir::Program with_output = compiler::build_program(problem.expression, request);
  const DType own = compiler::build_einsum(problem.expression, problem.inputs, problem.dtype).tensors.back().type;
  return ir::class_of(own) < ir::TypeClass::floating ? with_output.definitions.front().body.type : own;
}

std::string to_string(const Problem& problem) {
  std::string text = fmt::format("'{}'", problem.expression);
  for (const Spec& spec : problem.inputs) text += " " + to_string(spec);
  if (problem.output) text += " into " + to_string(*problem.output);
  if (problem.dtype) text += fmt::format(", as {}", to_string(*problem.dtype));
  if (problem.precision != Precision::full) text += fmt::format(", at {}", to_string(problem.precision));
  if (problem.overlap) text += fmt::format(", {} bytes into input {}", problem.overlap->shift, problem.overlap->input);
  return text + fmt::format(", seed {}", problem.seed);
}

Options options_for(const Problem& problem) {
  Options options{.precision = problem.precision, .dtype = problem.dtype};
  if (problem.output) options.outputs = {*problem.output};
  if (problem.overlap) options.aliases = {{.output = 0, .input = problem.overlap->input}};
  return options;
}

std::optional<Plan> plan_for(const Problem& problem, Device device, const Method& method) {
  if (method.one_shot) return std::nullopt;
  Options options = options_for(problem);
  options.device = device;
  return method.make_plan ? method.make_plan(problem, options) : compile(problem.expression, problem.inputs, options);
}

void evaluate(const Problem& problem, const Method& method, const std::optional<Plan>& plan,
              std::span<const Tensor> inputs, const Tensor& output) {
  if (plan) {
    plan->run(inputs, std::span(&output, 1));
  } else {
    einsum_into(problem.expression, inputs, output,
                {.precision = problem.precision, .dtype = problem.dtype, .specialize = method.one_shot.value()});
  }
}

std::string find_fault(const Problem& problem, Device device, const Method& method) {
  std::optional<Plan> plan;
  std::string fault;
  try {
    plan = plan_for(problem, device, method);
    fault = run_trials(problem, device, method, plan);
  } catch (const std::exception& error) {
    fault = fmt::format("error: {}", error.what());
  }
  if (fault.empty()) return fault;
  return fmt::format("{} on {}\n{}\n{}", to_string(problem), device.target(), fault, plan ? plan->explain() : "");
}

void check(const Problem& problem, Device device, const Method& method) {
  check_all(std::span(&problem, 1), device, method);
}

void check_all(std::span<const Problem> problems, Device device, const Method& method) {
  report_faults(problems.size(), [&](std::size_t index) { return find_fault(problems[index], device, method); });
}

}  // namespace ricci::test
