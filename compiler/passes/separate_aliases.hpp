#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Makes a program safe for outputs that overlap inputs: an output that would be written while an input is still to be
/// read goes to a temporary, and is copied at the end.
ir::Program separate_aliases(ir::Program program);

}  // namespace ricci::compiler
