#pragma once

#include "compiler/ir/group.hpp"

namespace ricci::compiler {

/// Unrolls each sum that `isolate_constants` has marked. If no memory is written twice, as `is_pure` says, groups that
/// are then left with the same axes and share a factor become one.
ir::GroupedProgram unroll_constants(ir::GroupedProgram grouped, bool is_pure);

}  // namespace ricci::compiler
