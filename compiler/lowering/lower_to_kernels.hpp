#pragma once

#include <span>
#include <vector>

#include "compiler/ir/group.hpp"
#include "compiler/ir/lowered.hpp"
#include "compiler/lowering/plan_workspace.hpp"
#include "compiler/request/request.hpp"

namespace ricci::compiler {

/// One canonical kernel for each group. Throws if one has too many positions to count in 64 bits.
std::vector<Step> lower_to_kernels(const ir::GroupedProgram& grouped, const Workspace& workspace,
                                   std::span<const Overlap> overlaps);

/// By their positions, and normalised.
std::vector<Spec> output_specs(const ir::Program& program);

Dynamics dynamics_of(const ir::Program& program, const Workspace& workspace);

/// The kernel that a group would be if it alone decided the layouts of its temporaries. It is for pricing only.
ir::Kernel draft_kernel(const ir::Program& program, ir::Group group);

}  // namespace ricci::compiler
