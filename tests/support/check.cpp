#include "tests/support/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <thread>

#include "compiler/ir/types.hpp"
#include "tests/support/arena.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/random.hpp"
#include "tests/support/tolerance.hpp"

namespace ricci::test {
namespace {

using reference::Wide;
using Fill = decltype(Method::fill);

constexpr std::int64_t guard_bytes = 256;

// From here on, the promised bound is wide enough to hide a lost term.
constexpr std::int64_t long_sum = 500;

Wide random_value(Random& random, DType type, double density) {
  switch (ir::class_of(type)) {
    case ir::TypeClass::boolean:
      return random.chance(density) ? 1 : 0;
    case ir::TypeClass::floating:
      return random.normal();
    case ir::TypeClass::complex:
      return {random.normal(), random.normal()};
    default:
      return reference::convert(static_cast<long double>(random.bits()), DType::u64, type);
  }
}

Wide whole_value(Random& random, DType type) {
  const ir::TypeClass kind = ir::class_of(type);
  const auto part = [&] {
    return static_cast<long double>(random.between(kind == ir::TypeClass::unsigned_integer ? 0 : -3, 3));
  };
  if (kind == ir::TypeClass::boolean) return random.chance(0.5) ? 1 : 0;
  return {part(), kind == ir::TypeClass::complex ? part() : 0};
}

Options options_for(const Problem& problem, Device device) {
  Options options{.device = device, .precision = problem.precision, .dtype = problem.dtype};
  if (problem.output) options.outputs = {*problem.output};
  if (problem.overlap) options.aliases = {{.output = 0, .input = problem.overlap->input}};
  return options;
}

/// One run of a problem: its memory beforehand, and what the reference makes of it.
class Trial {
 public:
  Trial(const Problem& problem, const Fill& fill) : problem_(&problem), arenas_(problem.inputs.size()) {
    std::vector<reference::Operand> operands;
    for (std::size_t input = 0; input < problem.inputs.size(); ++input) {
      const Spec& spec = problem.inputs[input];
      const std::int64_t position = arenas_[input].place(spec, 0, shares_with_output(input) ? guard_bytes : 0);
      std::vector<Wide> values(element_offsets(spec).size());
      for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = fill(input, i);
      reference::write(spec, arenas_[input].at(position), values);
      inputs_.push_back({spec, input, position});
      operands.push_back({spec, arenas_[input].at(position)});
    }
    expected_ = reference::evaluate(problem.expression, operands, problem.dtype);

    if (!problem.overlap) arenas_.emplace_back();
    output_.spec = problem.output.value_or(expected_.spec);
    output_.arena = problem.overlap ? problem.overlap->input : arenas_.size() - 1;
    const std::int64_t earliest = problem.overlap ? inputs_[output_.arena].position + problem.overlap->shift : 0;
    output_.position = arenas_[output_.arena].place(output_.spec, earliest, guard_bytes);
  }

  bool has_long_inexact_sums() const {
    return expected_.terms >= long_sum && ir::class_of(expected_.spec.dtype) >= ir::TypeClass::floating;
  }

  /// Runs `evaluate(inputs, output)` on copies of the arenas, and says what is wrong afterwards.
  template <class Evaluate>
  std::string run(Device device, const Evaluate& evaluate, bool whole_numbers) const {
    std::vector<Tensor> allocations;
    allocations.reserve(arenas_.size());
    for (const Arena& arena : arenas_) allocations.push_back(arena.upload(device));
    const auto tensor = [&](const Place& place) {
      return view_in(allocations[place.arena], place.spec, place.position);
    };
    std::vector<Tensor> inputs;
    std::ranges::transform(inputs_, std::back_inserter(inputs), tensor);
    evaluate(inputs, tensor(output_));
    synchronize(device);

    std::vector<Arena> after;
    std::ranges::transform(allocations, std::back_inserter(after), Arena::download);
    const std::vector<Wide> actual = reference::read({output_.spec, after[output_.arena].at(output_.position)});
    const std::string wrong =
        compare(actual, output_.spec.dtype, expected_, {problem_->inputs.size(), problem_->precision, whole_numbers});
    return wrong.empty() ? find_stray_bytes(std::move(after)) : wrong;
  }

 private:
  struct Place {
    Spec spec{};
    std::size_t arena = 0;
    std::int64_t position = 0;
  };

  bool shares_with_output(std::size_t input) const { return problem_->overlap && problem_->overlap->input == input; }

  std::string find_stray_bytes(std::vector<Arena> after) const {
    // With the output's elements put back, nothing may differ.
    const auto size = static_cast<std::int64_t>(size_of(output_.spec.dtype));
    for (const std::int64_t offset : element_offsets(output_.spec)) {
      const std::int64_t position = output_.position + offset * size;
      std::byte* element = after[output_.arena].at(position);
      if (output_.spec.dtype == DType::boolean && *element > std::byte{1}) return "a bool is neither 0 nor 1";
      std::memcpy(element, &arenas_[output_.arena].bytes()[position], size);
    }
    for (std::size_t arena = 0; arena < arenas_.size(); ++arena) {
      const std::vector<std::byte>& before = arenas_[arena].bytes();
      const auto changed = std::ranges::mismatch(before, after[arena].bytes()).in1;
      if (changed == before.end()) continue;
      const bool is_output = arena == output_.arena;
      return fmt::format("the byte at {} from {} was overwritten",
                         changed - before.begin() - (is_output ? output_ : inputs_[arena]).position,
                         is_output ? "the output" : fmt::format("input {}", arena));
    }
    return "";
  }

  const Problem* problem_;
  std::vector<Arena> arenas_;
  std::vector<Place> inputs_;
  Place output_;
  reference::Result expected_;
};

std::string run_trials(const Problem& problem, Device device, const Method& method, std::optional<Plan>& plan) {
  if (!method.one_shot) {
    const Options options = options_for(problem, device);
    plan = method.make_plan ? method.make_plan(problem, options) : compile(problem.expression, problem.inputs, options);
  }
  const auto evaluate = [&](const std::vector<Tensor>& inputs, const Tensor& output) {
    if (plan) {
      plan->run(inputs, std::span(&output, 1));
    } else {
      einsum_into(problem.expression, inputs, output, {.precision = problem.precision, .dtype = problem.dtype});
    }
  };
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

void report(const std::string& fault) {
  if (fault.empty()) {
    SUCCEED();
  } else {
    FAIL_CHECK(fault);
  }
}

}  // namespace

std::string to_string(const Problem& problem) {
  std::string text = fmt::format("'{}'", problem.expression);
  for (const Spec& spec : problem.inputs) text += " " + to_string(spec);
  if (problem.output) text += " into " + to_string(*problem.output);
  if (problem.dtype) text += fmt::format(", as {}", to_string(*problem.dtype));
  if (problem.precision != Precision::full) text += fmt::format(", at {}", to_string(problem.precision));
  if (problem.overlap) text += fmt::format(", {} bytes into input {}", problem.overlap->shift, problem.overlap->input);
  return text + fmt::format(", seed {}", problem.seed);
}

std::string find_fault(const Problem& problem, Device device, const Method& method) {
  std::optional<Plan> plan;
  std::string fault;
  try {
    fault = run_trials(problem, device, method, plan);
  } catch (const std::exception& error) {
    fault = fmt::format("error: {}", error.what());
  }
  if (fault.empty()) return fault;
  return fmt::format("{} on {}\n{}\n{}", to_string(problem), device.target(), fault, plan ? plan->explain() : "");
}

void check(const Problem& problem, Device device, const Method& method) { report(find_fault(problem, device, method)); }

void check_all(std::span<const Problem> problems, Device device, const Method& method) {
  std::vector<std::string> faults(problems.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < problems.size(); i = next++) faults[i] = find_fault(problems[i], device, method);
  };
  std::vector<std::jthread> workers(std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
  for (std::jthread& worker : workers) worker = std::jthread(work);
  workers.clear();
  std::ranges::for_each(faults, report);
}

}  // namespace ricci::test
