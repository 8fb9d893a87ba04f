#include "compiler/derivatives/choose_saved.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/passes/products.hpp"

namespace ricci::derivatives {
namespace {

using ir::Definition;

/// Goes back from the outputs, but not past a definition that `is_given`.
std::vector<bool> find_needed_until(const ir::Program& program,
                                    const std::function<bool(const Definition&)>& is_given) {
  std::vector<bool> is_needed(program.tensors.size());
  for (const Definition& definition : std::views::reverse(program.definitions)) {
    if (program.tensors[definition.result].role == ir::Role::output) is_needed[definition.result] = true;
    if (!is_needed[definition.result] || is_given(definition)) continue;
    for (const ir::TensorId read : tensors_read(definition)) is_needed[read] = true;
  }
  return is_needed;
}

/// A filter is taken to leave as many terms as its largest tensor has elements.
double seconds_of(const ir::Program& program, const Definition& definition, const compiler::CostModel& costs) {
  double bytes = 0;
  double elements = 0;
  for (const ir::TensorId read : tensors_read(definition)) {
    bytes += static_cast<double>(dense_bytes(program.tensors[read]));
    elements = std::max(elements, bytes / static_cast<double>(size_of(program.tensors[read].type)));
  }
  const double terms = is_marked(definition.body) ? elements
                                                  : positions(definition.axes, output_axes(definition)) *
                                                        positions(definition.axes, reduced_axes(definition));
  const compiler::Rates rates = costs.rates(definition.body.type, definition.numerics);
  const ir::Call* quotient = as_call(definition.body, ir::Function::divide);
  const Definition undivided = quotient != nullptr ? with_body(definition, quotient->arguments.front()) : definition;
  if (is_among(compiler::Products::contractions, undivided)) return rates.seconds(2 * terms, bytes);
  return rates.seconds(0, bytes) + terms * (1 + flops(definition.body)) / rates.operations_per_second;
}

/// For each tensor, whether its elements may be tested for equality.
std::vector<bool> find_compared(const ir::Program& program) {
  std::vector<bool> is_compared(program.tensors.size());
  for (const Definition& definition : program.definitions) {
    for_each_node(definition.body, [&](const ir::Scalar& node) {
      if (as_call(node, ir::Function::equal) == nullptr) return;
      for_each_node(node, [&](const ir::Scalar& part) {
        if (const auto load = load_of(part)) is_compared[definition.loads[*load].tensor] = true;
      });
    });
  }
  return is_compared;
}

}  // namespace

std::vector<std::size_t> choose_saved(const ir::Program& program, const compiler::CostModel& costs,
                                      std::int64_t limit) {
  std::vector<bool> is_saved(program.tensors.size());
  find_needed_until(program, [&](const Definition& definition) {
    const std::int64_t bytes = dense_bytes(program.tensors[definition.result]);
    const double moving = 2 * static_cast<double>(bytes) / costs.rates(definition.body.type).bytes_per_second;
    if (definition.rank == definition.axes.size() || std::ranges::count(program.totals, definition.result) == 0 ||
        bytes == 0 || bytes > limit || moving >= seconds_of(program, definition, costs)) {
      return false;
    }
    limit -= bytes;
    is_saved[definition.result] = true;
    return true;
  });

  // An extreme's gradient goes to the terms that equal it. A sum of floats in them may differ from plan to plan.
  const std::vector<bool> is_compared = find_compared(program);
  std::vector<bool> may_differ(program.tensors.size());
  for (const Definition& definition : program.definitions) {
    const bool is_extreme = definition.reduction == ir::Reduction::min || definition.reduction == ir::Reduction::max;
    const bool follows =
        std::ranges::any_of(tensors_read(definition), [&](ir::TensorId read) { return may_differ[read]; });
    const bool rounds = !is_extreme && definition.rank < definition.axes.size() && ir::is_inexact(definition.body.type);
    if (is_extreme && follows && is_compared[definition.result]) is_saved[definition.result] = false;
    may_differ[definition.result] = (follows || rounds) && !is_saved[definition.result];
  }
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; number < program.totals.size(); ++number) {
    if (is_saved[program.totals[number]]) numbers.push_back(number);
  }
  return numbers;
}

DType saved_type(const ir::Program& program, ir::TensorId total) {
  const DType type = program.tensors[total].type;
  std::vector<bool> follows(program.tensors.size());
  for (const Definition& definition : program.definitions) {
    const bool is_own = definition.result == total;
    follows[definition.result] =
        is_own || std::ranges::any_of(tensors_read(definition), [&](ir::TensorId read) { return follows[read]; });
    if (!follows[definition.result] || definition.rank == definition.axes.size()) continue;
    if (!is_among(compiler::Products::contractions, definition)) return type;
    if (is_own && definition.numerics.factor_type(type) != DType::bf16) return type;
  }
  return type == DType::f32 ? DType::bf16 : type;
}

std::vector<bool> find_needed(const ir::Program& program) {
  return find_needed_until(program, [](const Definition&) { return false; });
}

}  // namespace ricci::derivatives
