#pragma once

#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Brings each sum of products into the form in which it can be ordered like an einsum. A product that nothing else
/// reads gives its factors to the sum, a divisor becomes part of a factor, and whatever is the same in all terms is
/// applied to the total.
ir::Program gather_products(ir::Program program);

}  // namespace ricci::compiler
