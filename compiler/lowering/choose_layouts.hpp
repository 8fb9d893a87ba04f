#pragma once

#include "compiler/ir/group.hpp"

namespace ricci::compiler {

/// Makes each temporary dense, with its axes in the order that they have in the largest tensors beside it, so that the
/// kernels on both sides see long contiguous runs and can merge axes.
ir::GroupedProgram choose_layouts(ir::GroupedProgram grouped);

}  // namespace ricci::compiler
