#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Where an output only copies a temporary, lets the definition of the temporary write the output itself.
ir::Program forward_outputs(ir::Program program);

}  // namespace ricci::compiler
