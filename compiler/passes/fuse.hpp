#pragma once

#include "compiler/ir/group.hpp"
#include "compiler/order/order.hpp"

namespace ricci::compiler {

/// Joins definitions into the groups that will be kernels, wherever the cost model says that this is faster. To be rid
/// of a temporary that is past the budget, it accepts up to 8 times the time.
ir::GroupedProgram fuse(ir::Program program, const CostModelFor& costs, const order::Budget& budget);

}  // namespace ricci::compiler
