#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/lowered.hpp"
#include "compiler/passes/plan_workspace.hpp"

namespace ricci::compiler {

/// One canonical kernel for each definition. Throws if one has too many positions to count in 64 bits.
Lowered lower_to_kernels(const ir::Program& program, const Workspace& workspace);

}  // namespace ricci::compiler
