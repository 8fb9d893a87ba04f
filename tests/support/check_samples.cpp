#include "tests/support/check_samples.hpp"

#include <fmt/format.h>

#include <numbers>
#include <numeric>

#include "compiler/frontend/build_program.hpp"
#include "compiler/ir/types.hpp"
#include "reference/estimate.hpp"
#include "reference/lazy.hpp"
#include "tests/support/tolerance.hpp"
#include "tests/support/trial.hpp"

namespace ricci::test {
namespace {

// In the lazy evaluator's additions.
constexpr std::int64_t most_sampled_work = 4'000'000;
constexpr std::int64_t work_per_sample = 100;

/// An order of all offsets in which the first few are spread evenly. It starts at the last, where tiles are ragged.
class Spread {
 public:
  explicit Spread(std::int64_t size)
      : size_(size), step_(static_cast<std::int64_t>(static_cast<double>(size) / std::numbers::phi)) {
    while (std::gcd(step_, size_) != 1) ++step_;
  }

  std::int64_t operator[](std::int64_t number) const { return size_ - 1 - number * step_ % size_; }

 private:
  std::int64_t size_;
  std::int64_t step_;
};

/// Holds the elements of the output, which follows the inputs in the scenes, to the reference's.
template <class Value>
std::string compare_samples(const Problem& problem, const ir::Program& program, const Scene& before, const Scene& after,
                            bool whole_numbers) {
  std::vector<std::vector<Value>> values(problem.inputs.size());
  std::vector<std::vector<double>> magnitudes(values.size());
  for (std::size_t input = 0; input < values.size(); ++input) {
    for (const reference::Wide value : read(before.operand(input))) {
      magnitudes[input].push_back(std::sqrt(std::norm(values[input].emplace_back(reference::narrow_to<Value>(value)))));
    }
  }
  const ir::Definition& definition = program.definitions.front();
  const Spec own = spec_of(program.tensors[definition.result]);
  const reference::Operand output = after.operand(values.size());
  const std::vector<reference::Wide> elements = read(output);
  if (elements.empty()) return "";

  reference::LazyEvaluator<Value> evaluator(program, values, false);
  reference::LazyEvaluator<double> bounder(program, magnitudes, false);
  reference::Result expected;
  for (const ir::AxisId axis : reduced_axes(definition)) expected.terms *= definition.axes[axis].extent.value;
  std::vector<reference::Wide> actual;
  const auto sample = [&](std::int64_t offset) {
    const Shape position = position_at(own.shape, offset);
    const reference::Wide value(evaluator.element(definition.result, position));
    const bool is_inexact = reference::is_inexact(own.dtype);
    expected.values.push_back(is_inexact ? value : reference::convert(value, definition.body.type, own.dtype));
    expected.magnitudes.push_back(is_inexact ? bounder.element(definition.result, position) : 0);
    actual.push_back(elements[offset]);
  };
  if (const std::optional<std::int64_t> offset = find_nan(elements)) sample(*offset);
  const Spread spread(std::ssize(elements));
  for (std::int64_t n = 0; n < std::ssize(elements) && evaluator.work() + n * work_per_sample < most_sampled_work;
       ++n) {
    sample(spread[n]);
  }
  expected.spec = {own.dtype, {std::ssize(actual)}};
  const std::string wrong =
      compare(actual, output.spec.dtype, expected, {values.size(), problem.precision, whole_numbers});
  return wrong.empty() ? "" : "among the samples, " + wrong;
}

std::string run_sampled(const Problem& problem, Device device, const Method& method, const std::optional<Plan>& plan) {
  Random random(problem.seed);
  const bool whole_numbers = random.chance(0.5);
  Scene before;
  for (std::size_t input = 0; input < problem.inputs.size(); ++input) {
    const DType type = problem.inputs[input].dtype;
    before.add(fmt::format("input {}", input), problem.inputs[input],
               problem.overlap && problem.overlap->input == input);
    before.fill(input, [&](std::int64_t) {
      return whole_numbers || !reference::is_inexact(type) ? whole_value(random, type) : random_value(random, type);
    });
  }
  const ir::Program program = compiler::build_einsum(problem.expression, problem.inputs, working_type(problem));
  const Spec own = spec_of(program.tensors[program.definitions.front().result]);
  const Spec spec = problem.output.value_or(own);
  const std::size_t output = problem.overlap
                                 ? before.add_over("the output", spec, problem.overlap->input, problem.overlap->shift)
                                 : before.add("the output", spec, true);
  const Scene after = before.after(device, [&](std::span<const Tensor> tensors) {
    evaluate(problem, method, plan, tensors.first(output), tensors[output]);
  });

  const auto judge = ir::class_of(own.dtype) == ir::TypeClass::complex ? compare_samples<std::complex<double>>
                                                                       : compare_samples<double>;
  const std::string wrong = judge(problem, program, before, after, whole_numbers);
  return wrong.empty() ? after.find_stray_bytes(before, std::span(&output, 1)) : wrong;
}

}  // namespace

std::string find_sampled_fault(const Problem& problem, Device device, const Method& method) {
  std::optional<Plan> plan;
  std::string fault;
  try {
    plan = plan_for(problem, device, method);
    fault = run_sampled(problem, device, method, plan);
  } catch (const std::exception& error) {
    fault = fmt::format("error: {}", error.what());
  }
  if (fault.empty()) return fault;
  return fmt::format("{} on {}\n{}\n{}", to_string(problem), device.target(), fault, plan ? plan->explain() : "");
}

}  // namespace ricci::test
