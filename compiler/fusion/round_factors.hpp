#pragma once

#include "compiler/analysis/cost_model.hpp"
#include "compiler/ir/group.hpp"

namespace ricci::compiler {

/// In a program that is all in bf16, rounds the factors of each large product to that type, if the machine then
/// multiplies them faster. A temporary that is only ever read that way is stored rounded. In f16 it could overflow, so
/// that type is left alone.
ir::GroupedProgram round_factors(ir::GroupedProgram grouped, const CostModel& costs);

}  // namespace ricci::compiler
