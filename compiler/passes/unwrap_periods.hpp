#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Writes a periodic subscript, as in `u[(i-1) % n]`, as the plain one with a shift that is 0 but at the edges. Back
/// ends then see which way the load runs through memory.
ir::Program unwrap_periods(ir::Program program);

}  // namespace ricci::compiler
