#pragma once

#include "compiler/ir/group.hpp"
#include "compiler/order/order.hpp"

namespace ricci::compiler {

/// Joins definitions into the groups that will be kernels, wherever the cost model says that this is faster. To be rid
/// of a temporary that is past the budget, it accepts up to 8 times the time.
ir::GroupedProgram fuse(ir::Program program, const CostModel& costs, const order::Budget& budget);

/// The same, but it only makes chains and relays, which keep what they hand to each other on chip.
ir::GroupedProgram fuse_chains(ir::Program program, const CostModel& costs, const order::Budget& budget);

/// The time of what `fuse_chains` makes. Infinite if that has no chain, or hands on a temporary past the budget.
double seconds_with_chains(const ir::Program& program, const CostModel& costs, const order::Budget& budget);

}  // namespace ricci::compiler
