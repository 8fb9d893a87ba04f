#pragma once

#include <span>

#include "compiler/ir/group.hpp"
#include "compiler/lowered.hpp"
#include "compiler/passes/plan_workspace.hpp"
#include "compiler/request.hpp"

namespace ricci::compiler {

/// One canonical kernel for each group. Throws if one has too many positions to count in 64 bits.
Lowered lower_to_kernels(const ir::GroupedProgram& grouped, const Workspace& workspace,
                         std::span<const Overlap> overlaps);

/// The kernel that a group would be if it alone decided the layouts of its temporaries. It is for pricing only.
ir::Kernel draft_kernel(const ir::Program& program, ir::Group group);

}  // namespace ricci::compiler
