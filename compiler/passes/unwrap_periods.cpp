#include "compiler/passes/unwrap_periods.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

/// A position, and what must be added to it to bring it into its period.
struct Unwrapped {
  ir::Subscript position;
  ir::Scalar shift;
};

ir::Scalar index_of(std::int64_t value) { return ir::constant(value, DType::i64); }

/// `shift` where a test of the position fails, and else 0.
ir::Scalar unless(ir::Function test, const ir::Subscript& position, ir::Scalar bound, ir::Scalar shift) {
  ir::Scalar holds = ir::call(test, {{DType::i64, ir::Position{position}}, std::move(bound)});
  return ir::call(ir::Function::select, {std::move(holds), index_of(0), std::move(shift)});
}

/// Nothing if the position may be more than one period outside.
std::optional<Unwrapped> unwrap_static(std::span<const ir::Axis> axes, ir::Subscript position, std::int64_t period) {
  const auto is_static = [&](const ir::Subscript::Term& term) { return axes[term.axis].extent.is_static(); };
  if (period <= 0 || !std::ranges::all_of(position.terms, is_static)) return std::nullopt;
  const ir::Range given = range_of(axes, position);
  const std::int64_t middle = given.least / 2 + given.most / 2;
  position.constant -= middle - (middle % period + period) % period;

  const ir::Range range = range_of(axes, position);
  if (range.least < -period || range.most / 2 >= period) return std::nullopt;
  // Later passes drop a test that always holds.
  ir::Scalar shift =
      ir::call(ir::Function::add, {unless(ir::Function::greater_equal, position, index_of(0), index_of(period)),
                                   unless(ir::Function::less, position, index_of(period), index_of(-period))});
  return Unwrapped{std::move(position), std::move(shift)};
}

std::optional<Unwrapped> unwrap(std::span<const ir::Axis> axes, const ir::Scalar& shift) {
  using enum ir::Function;
  const ir::Call* wrap = as_call(shift, modulo);
  const auto* position = wrap == nullptr ? nullptr : std::get_if<ir::Position>(&wrap->arguments[0].node);
  if (position == nullptr) return std::nullopt;
  const ir::Scalar& period = wrap->arguments[1];
  if (const auto* constant = std::get_if<ir::Constant>(&period.node)) {
    return unwrap_static(axes, position->subscript, std::get<std::int64_t>(constant->value));
  }
  // A dynamic period may be shorter than the step past its end.
  if (!std::holds_alternative<ir::Loaded>(period.node)) return std::nullopt;
  const ir::Scalar& plain = wrap->arguments[0];
  ir::Scalar is_inside =
      ir::call(multiply, {ir::call(greater_equal, {plain, index_of(0)}), ir::call(less, {plain, period})});
  return Unwrapped{position->subscript,
                   ir::call(select, {std::move(is_inside), index_of(0), ir::call(subtract, {shift, plain})})};
}

}  // namespace

ir::Program unwrap_periods(ir::Program program) {
  for (ir::Definition& definition : program.definitions) {
    ir::Scalar body = transform(definition.body, [&](ir::Scalar node) {
      auto* guarded = std::get_if<ir::GuardedLoad>(&node.node);
      for (std::size_t axis = 0; guarded != nullptr && axis + 1 < guarded->arguments.size(); ++axis) {
        ir::Load load = definition.loads[guarded->load];
        if (load.subscripts[axis] != ir::Subscript{}) continue;
        std::optional<Unwrapped> unwrapped = unwrap(definition.axes, guarded->arguments[axis + 1]);
        if (!unwrapped) continue;
        load.subscripts[axis] = std::move(unwrapped->position);
        guarded->arguments[axis + 1] = std::move(unwrapped->shift);
        guarded->load = definition.loads.size();
        definition.loads.push_back(std::move(load));
      }
      return node;
    });
    definition = with_body(definition, std::move(body));
  }
  return program;
}

}  // namespace ricci::compiler
