#include "compiler/derivatives/witnesses.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "compiler/analysis/masks.hpp"

namespace ricci::derivatives {
namespace {

/// Each is tested while compiling.
constexpr std::int64_t most_positions = 1 << 16;

/// The value with the definitions of all that it reads in their place. Nothing if it depends on data, or is long.
std::optional<ir::Scalar> of_positions(const ir::Program& program, ir::Definition& definition, ir::Scalar value) {
  for (bool has_loads = true; has_loads;) {
    has_loads = false;
    bool is_known = ir::can_repeat(value);
    value = substitute(std::move(value), [&](const ir::Scalar& leaf) {
      const auto load = load_of(leaf);
      if (!load || !is_known) return leaf;
      has_loads = true;
      const ir::Load element = definition.loads[*load];
      const auto source = std::ranges::find(program.definitions, element.tensor, &ir::Definition::result);
      is_known = std::holds_alternative<ir::Loaded>(leaf.node) && source != program.definitions.end() &&
                 source->rank == source->axes.size() && source->placement.empty();
      return is_known ? cast(inline_body(definition, *source, element.subscripts), leaf.type) : leaf;
    });
    if (!is_known) return std::nullopt;
  }
  return value;
}

}  // namespace

bool always_has_witness(const ir::Program& program, ir::Definition definition, const ir::Part& condition) {
  if (condition.kept.size() != 1 || condition.reduced.size() != 1) return false;
  const ir::AxisId kept = condition.kept.front();
  const ir::AxisId reduced = condition.reduced.front();
  const ir::Extent count = definition.axes[kept].extent;
  const ir::Extent choices = definition.axes[reduced].extent;
  if (!count.is_static() || !choices.is_static() || count.value > most_positions) return false;
  const std::optional<ir::Scalar> holds = of_positions(program, definition, condition.body);
  if (!holds) return false;

  ir::Kernel space;
  for (const ir::Axis& axis : definition.axes) space.axes.push_back(axis.extent);
  std::vector<std::int64_t> point(space.axes.size(), 1);
  const ir::Scalar test = test_tiles(space, {&*holds, 1}, point).all;
  point[reduced] = 0;
  for (point[kept] = 0; point[kept] < count.value; ++point[kept]) {
    const auto is_witness = [&](std::int64_t guess) {
      point[reduced] = std::clamp<std::int64_t>(guess, 0, choices.value - 1);
      return outcome_of(test, point, false);
    };
    const std::array<std::int64_t, 5> guesses = {point[reduced] + 1, point[reduced], point[kept], 0, choices.value - 1};
    if (std::ranges::none_of(guesses, is_witness)) return false;
  }
  return true;
}

}  // namespace ricci::derivatives
