#pragma once

#include "compiler/analysis/cost_model.hpp"
#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Reads the condition of each filtered reduction, and makes it a shorter reduction, a sort and segments, a scan, or
/// segments, so that its work is in step with the terms that pass. What is left of the condition becomes a mask. All
/// reductions must be basic ones.
ir::Program lower_filters(ir::Program program, const CostModel& costs = {});

/// The same for scans alone. Other filters stay.
ir::Program find_scans(ir::Program program);

}  // namespace ricci::compiler
