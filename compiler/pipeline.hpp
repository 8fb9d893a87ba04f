#pragma once

#include "compiler/analysis/cost_model.hpp"
#include "compiler/ir/lowered.hpp"
#include "compiler/ir/program.hpp"
#include "compiler/request/request.hpp"
#include "ricci/expression.hpp"

namespace ricci::compiler {

/// The passes that come before an einsum's order is chosen.
ir::Program prepare_einsum(ir::Program program);

/// The whole way from text to kernels. Throws for the user's mistakes, and if no order fits the memory limit.
Lowered lower_expression(Expression expression, const Request& request, const CostModelFor& costs);

/// Index statements with their reductions expanded, and with no work that is repeated, unread or known beforehand.
ir::Program tidy_statements(ir::Program program);

}  // namespace ricci::compiler
