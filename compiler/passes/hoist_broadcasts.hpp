#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/order/order.hpp"

namespace ricci::compiler {

/// Where a reduction is the same at every position on some axes, computes it once into a temporary, if that is cheaper
/// and keeps to the budget.
ir::Program hoist_broadcasts(ir::Program program, const CostModel& costs, const order::Budget& budget);

}  // namespace ricci::compiler
