#include "codegen/cpu/blocking/flow.hpp"

namespace ricci::cpu::blocking {

Flow::Flow(const Outline& kernel_outline, const Strategy& chosen)
    : outline(kernel_outline), strategy(chosen), factor_orders(outline.factors.size()) {
  const auto add = [&](const std::vector<Operand>& operands, bool is_direct) {
    for (const Operand& operand : operands) {
      footprint += operand.is_repeat ? 0 : operand.bytes;
      if (is_direct) direct.push_back(&operand);
    }
  };
  add(outline.middle, true);
  add(outline.ends, !strategy.holds_totals);
  for (std::size_t index = 0; index < outline.factors.size(); ++index) {
    add(outline.factors[index].operands, !strategy.packs[index]);
  }
  for (const AxisList& group : strategy.groups) {
    for (const ir::AxisId axis : group) {
      if (std::ranges::count(outline.parallel, axis) > 0) totals_order.push_back(axis);
      for (std::size_t index = 0; index < outline.factors.size(); ++index) {
        if (outline.factors[index].axes.contains(axis)) factor_orders[index].push_back(axis);
      }
    }
  }
  for (ir::AxisId axis = 0; axis < outline.extents.size(); ++axis) is_summed.push_back(outline.summed.contains(axis));
}

}  // namespace ricci::cpu::blocking
