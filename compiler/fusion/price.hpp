#pragma once

#include "compiler/analysis/cost_model.hpp"
#include "compiler/ir/group.hpp"

namespace ricci::fusion {

/// The seconds that a compact group takes as one kernel: the larger of its arithmetic and its traffic, plus a launch.
/// Infinite if it has none of the forms that back ends run fast.
double price(const ir::Program& program, const ir::Group& group, const compiler::CostModel& costs);

}  // namespace ricci::fusion
