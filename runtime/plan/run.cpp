#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory_resource>
#include <vector>

#include "compiler/support/fail.hpp"
#include "compiler/support/float_mode.hpp"
#include "compiler/support/overloaded.hpp"
#include "ricci/plan.hpp"
#include "runtime/plan/checks.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/plan/workspace.hpp"

namespace ricci {
namespace {

using runtime::Recipe;
using runtime::Word;

/// Runs the call once for each slice of these cuts.
void run_slices(const Plan::State& plan, const runtime::Call& call, std::span<const compiler::DynamicCut> cuts) {
  const auto is_whole = [&](const compiler::DynamicCut& cut) {
    return call.extents[cut.slice] == call.extents[cut.whole];
  };
  const auto cut = std::ranges::find_if_not(cuts, is_whole);
  if (cut == cuts.end()) {
    plan.runner(call);
    return;
  }

  std::vector<std::int64_t> extents(call.extents.begin(), call.extents.end());
  std::vector<std::int64_t> shifts(call.shifts.begin(), call.shifts.end());
  shifts.resize(cut->moves.size());
  runtime::Call slice = call;
  slice.extents = extents;
  slice.shifts = shifts;
  const std::int64_t thickness = call.extents[cut->slice];
  for (std::int64_t left = call.extents[cut->whole]; left > 0; left -= thickness) {
    extents[cut->slice] = std::min(thickness, left);
    run_slices(plan, slice, {cut + 1, cuts.end()});
    for (std::size_t tensor = 0; tensor < shifts.size(); ++tensor) {
      shifts[tensor] += thickness * evaluate(cut->moves[tensor], extents);
    }
  }
}

void start(const Plan::State& plan, std::span<const Tensor> inputs, std::span<const Tensor> outputs,
           std::span<const Word> scalars, const RunOptions& options) {
  const Recipe& recipe = *plan.recipe;
  runtime::check_threads(options.threads);
  const runtime::Fit fit(recipe, inputs, outputs);
  const Device device = runtime::check_call(recipe, inputs, outputs);
  if (fit.is_idle()) return;
  const runtime::Workspace workspace(fit.workspace_bytes(), device, options);
  runtime::check_workspace(workspace.data(), fit.workspace_bytes(), inputs, outputs);
  const runtime::Call call{device,        options.stream,     inputs,         outputs, scalars, workspace.data(),
                           fit.extents(), fit.slot_offsets(), options.threads};
  run_slices(plan, call, recipe.dynamics.cuts);
}

void check_names(const Plan::State& plan, std::span<const Binding> bindings) {
  if (plan.names.empty()) {
    fail(ErrorKind::argument, "an einsum's plan has no names: run it with a list of inputs and a list of outputs");
  }
  for (const Binding& binding : bindings) {
    if (std::ranges::count(plan.names, binding.name) == 0) {
      fail(ErrorKind::argument,
           "'{}' is bound, but the plan takes only {}: for another output, compile with its spec or with its name in "
           "Options::results",
           binding.name, fmt::join(plan.names, ", "));
    }
    if (&*std::ranges::find(bindings, binding.name, &Binding::name) != &binding) {
      fail(ErrorKind::argument, "{} is bound twice", binding.name);
    }
  }
}

template <class Value>
const Value& look_up(std::span<const Binding> bindings, const std::string& name) {
  constexpr std::string_view wanted = std::is_same_v<Value, Tensor> ? "a tensor" : "a plain number";
  const auto found = std::ranges::find(bindings, name, &Binding::name);
  if (found == bindings.end()) fail(ErrorKind::argument, "{} is not bound: the plan needs {} for it", name, wanted);
  const Value* value = std::get_if<Value>(&found->value);
  if (value == nullptr) fail(ErrorKind::type, "{} does not fit the plan, which needs {} for it", name, wanted);
  return *value;
}

/// An integer stands for a real number, and either for a complex one, as in C++. Anything else stays as it is.
Number widen(const Number& number, DType kind) {
  const auto* integer = std::get_if<std::int64_t>(&number.value());
  if (integer != nullptr && (kind == DType::f64 || kind == DType::c128)) {
    return widen(static_cast<double>(*integer), kind);
  }
  const auto* real = std::get_if<double>(&number.value());
  return real != nullptr && kind == DType::c128 ? Number(std::complex(*real)) : number;
}

void append(std::pmr::vector<Word>& words, const Number& number) {
  const auto add = [&](auto value) { words.push_back(std::bit_cast<Word>(value)); };
  std::visit(Overloaded{add, [&](bool value) { add(std::int64_t{value ? 1 : 0}); },
                        [&](std::complex<double> value) {
                          add(value.real());
                          add(value.imag());
                        }},
             number.value());
}

}  // namespace

void Plan::run(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const RunOptions& options) const {
  if (!scalar_names().empty()) {
    fail(ErrorKind::argument, "the plan takes numbers ({}), so it must be run with names",
         fmt::join(scalar_names(), ", "));
  }
  const DefaultFloatMode mode;
  start(*state_, inputs, outputs, {}, options);
}

void Plan::run(std::span<const Binding> bindings, const RunOptions& options) const {
  check_names(*state_, bindings);
  const DefaultFloatMode mode;

  std::array<std::byte, 4096> stack;  // A run with a few hundred names still allocates nothing.
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::vector<Tensor> tensors(&memory);
  tensors.reserve(inputs().size() + outputs().size());
  for (const std::string& name : input_names()) tensors.push_back(look_up<Tensor>(bindings, name));
  for (const std::string& name : output_names()) tensors.push_back(look_up<Tensor>(bindings, name));

  std::pmr::vector<Word> words(&memory);
  words.reserve(2 * scalar_names().size());
  for (std::size_t index = 0; index < scalar_names().size(); ++index) {
    const DType kind = state_->recipe->signature.scalars[index].kind;
    const Number number = widen(look_up<Number>(bindings, scalar_names()[index]), kind);
    runtime::check_scalar(*state_->recipe, index, number);
    append(words, number);
  }
  start(*state_, std::span(tensors).first(inputs().size()), std::span(tensors).last(outputs().size()), words, options);
}

}  // namespace ricci
