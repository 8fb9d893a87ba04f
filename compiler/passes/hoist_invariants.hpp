#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Gives a temporary to each costly part of a body that is the same along some of the axes. Fusion puts back those for
/// which that does not pay.
ir::Program hoist_invariants(ir::Program program);

}  // namespace ricci::compiler
