#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Gives a temporary to each factor of a product that is more than a load and a cast, so that it is computed once for
/// each of its own elements and a contraction only multiplies what it reads.
ir::Program isolate_factors(ir::Program program);

}  // namespace ricci::compiler
