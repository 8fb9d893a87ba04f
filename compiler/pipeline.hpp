// The passes, in three lists: before the order of contraction is chosen, after it, and lowering. `Optimizer` chooses
// the order in between.
#pragma once

#include <span>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/ir/group.hpp"
#include "compiler/ir/lowered.hpp"
#include "compiler/lowering/plan_workspace.hpp"
#include "compiler/order/order.hpp"
#include "compiler/request/request.hpp"

namespace ricci::compiler {

/// With `has_order`, its product stays one to be ordered, even if a constant could unroll it whole.
ir::Program einsum_before_ordering(ir::Program program, bool has_order = true);

/// May add to the overlaps.
ir::Program statements_before_ordering(ir::Program program, const CostModel& costs, std::vector<Overlap>& overlaps);

/// The start of that list. It expands reductions, and leaves no work that is repeated, unread or known beforehand.
ir::Program tidy_statements(ir::Program program, const CostModel& costs = {});

/// The search for an order prices each step as a kernel, so an einsum's steps stay apart unless they make a chain.
ir::GroupedProgram einsum_after_ordering(ir::Program program, const CostModel& costs, const order::Budget& budget,
                                         bool may_chain);

ir::GroupedProgram statements_after_ordering(ir::Program program, const CostModel& costs, const order::Budget& budget);

/// The first half of lowering. It settles which temporaries there are, and so lets `plan_workspace` tell whether they
/// fit.
ir::GroupedProgram settle_temporaries(ir::GroupedProgram grouped, const CostModel& costs,
                                      std::span<const Overlap> overlaps);

std::vector<Step> lower_groups(ir::GroupedProgram grouped, const Workspace& workspace,
                               std::span<const Overlap> overlaps);

}  // namespace ricci::compiler
