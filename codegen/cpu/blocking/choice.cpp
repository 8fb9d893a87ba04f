#include "codegen/cpu/blocking/choice.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu::blocking {
namespace {

/// With more factors than this, only those are packed that must be.
constexpr std::size_t most_free_factors = 3;

/// Rows this far apart, or a multiple of it, would crowd into a few sets of the L1 cache.
constexpr std::int64_t crowding_bytes = 256;

/// The group in the memory order of the largest operand that has it. Those that the core reads directly come first.
AxisList ordered(const Axes& group, const Outline& outline, const Strategy& strategy) {
  std::tuple<bool, double> best{false, 0};
  AxisList axes(group.begin(), group.end());
  const auto consider = [&](const std::vector<Operand>& operands, bool is_direct) {
    for (const Operand& operand : operands) {
      AxisList order = operand.order;
      std::erase_if(order, [&](ir::AxisId axis) { return !group.contains(axis); });
      const std::tuple rank(is_direct, operand.bytes);
      if (order.size() == group.size() && rank > best) std::tie(best, axes) = std::tie(rank, order);
    }
  };
  consider(outline.ends, !strategy.holds_totals);
  for (std::size_t index = 0; index < outline.factors.size(); ++index) {
    consider(outline.factors[index].operands, !strategy.packs[index]);
  }
  return axes;
}

Strategy with_groups(Strategy strategy, const Outline& outline, const Axes& along) {
  std::vector<Axes> groups = outline.groups;
  std::ranges::stable_sort(groups, {}, [&](const Axes& group) {
    return group == along ? 0 : meet(group, outline.summed) ? 1 : 2;
  });
  for (const Axes& group : groups) strategy.groups.push_back(ordered(group, outline, strategy));
  return strategy;
}

/// The factors that vectors along an axis could not simply be loaded from.
std::vector<bool> scattered_factors(const Outline& outline, ir::AxisId axis) {
  std::vector<bool> scattered;
  scattered.reserve(outline.factors.size());
  for (const Factor& factor : outline.factors) {
    scattered.push_back(
        std::ranges::any_of(factor.operands, [&](const Operand& operand) { return operand.strides[axis] > 1; }));
  }
  return scattered;
}

std::vector<std::vector<bool>> packings(const Outline& outline, const Axes& along) {
  const std::size_t count = outline.factors.size();
  std::vector<std::vector<bool>> all{std::vector<bool>(count)};
  if (count > most_free_factors) {
    all.push_back(scattered_factors(outline, with_groups({.packs = all.front()}, outline, along).groups[0][0]));
    return all;
  }
  for (std::size_t factor = 0; factor < count; ++factor) {
    for (std::vector<bool> packs : std::vector(all)) {
      packs[factor] = true;
      all.push_back(std::move(packs));
    }
  }
  return all;
}

}  // namespace

std::vector<Strategy> strategies_for(const Outline& outline) {
  // Register tiles that go straight to several large outputs write more rows at once than a core can stream.
  const bool must_hold = outline.root && outline.kernel->stores.size() > 1 &&
                         outline.ends.back().bytes > static_cast<double>(outline.target.l2_bytes);
  std::vector<Strategy> strategies;
  for (const Axes& along : outline.groups) {
    if (outline.vector_axis && !along.contains(*outline.vector_axis)) continue;
    for (const std::vector<bool>& packs : packings(outline, along)) {
      if (!must_hold) strategies.push_back(with_groups({.packs = packs}, outline, along));
      if (outline.root) strategies.push_back(with_groups({.packs = packs, .holds_totals = true}, outline, along));
    }
  }
  return strategies;
}

Layout layout_of(const Choice& choice, const Axes& axes, std::int64_t element_bytes) {
  const std::int64_t line = line_bytes / element_bytes;
  Layout layout{.strides = PerAxis(choice.cache_tile.size())};
  for (const AxisList& group : choice.strategy.groups) {
    // Rows start on a line, unless that wastes much.
    if (layout.size > 2 * line) layout.size = round_up(layout.size, line);
    // A gap within a group keeps its axes from merging, so only worse crowding is worth one.
    std::int64_t period = crowding_bytes;
    for (const ir::AxisId axis : group) {
      if (!axes.contains(axis) || choice.cache_tile[axis] == 1) continue;
      if (layout.size * element_bytes % std::exchange(period, 4 * crowding_bytes) == 0) layout.size += line;
      layout.strides[axis] = std::exchange(layout.size, layout.size * choice.cache_tile[axis]);
    }
  }
  layout.size = round_up(layout.size, line);
  return layout;
}

bool is_ragged(const Outline& outline, const PerAxis& cache_tile, ir::AxisId axis) {
  return divisor_of(outline.kernel->axes[axis]) % cache_tile[axis] != 0;
}

}  // namespace ricci::cpu::blocking
