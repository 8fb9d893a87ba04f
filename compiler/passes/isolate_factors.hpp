#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/passes/products.hpp"

namespace ricci::compiler {

/// Gives a temporary to each factor of these products that is more than a load and a cast, so that it is computed once
/// for each of its own elements and a contraction only multiplies what it reads.
ir::Program isolate_factors(ir::Program program, Products products);

}  // namespace ricci::compiler
