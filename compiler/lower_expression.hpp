#pragma once

#include "compiler/analysis/cost_model.hpp"
#include "compiler/ir/lowered.hpp"
#include "compiler/request/request.hpp"

namespace ricci::compiler {

/// The whole way from text to kernels: the fastest that is found whose workspace is within the request's memory limit.
/// Throws for the user's mistakes. If no way fits, the error gives a limit that would do.
Lowered lower_expression(Expression expression, const Request& request, const CostModel& costs);

}  // namespace ricci::compiler
