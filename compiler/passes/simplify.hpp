#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Removes what only looks like work: definitions of empty tensors and of tensors that no output needs, reductions over
/// nothing or over one position, and subscripts that never change an address. Afterwards no axis is empty, and a load
/// uses an axis only if it really varies along it.
ir::Program simplify(ir::Program program);

}  // namespace ricci::compiler
