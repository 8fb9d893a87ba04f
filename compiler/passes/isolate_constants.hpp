#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Marks each sum of products with a constant operand as one to unroll, which takes it out of the search for an order.
/// Factors that would make it run more often stay behind, and multiply its result. Without `may_split`, a product that
/// has such factors is left as it is.
ir::Program isolate_constants(ir::Program program, bool may_split);

}  // namespace ricci::compiler
