#pragma once

#include "compiler/frontend/statements/symbols.hpp"
#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::statements {

/// Writes out the sums that Einstein's convention implies in a resolved statement, so that every index is on the left
/// or is bound by exactly one reduction around it. Throws a `Mistake` if that cannot be done.
syntax::Statement place_sums(syntax::Statement statement, const Symbols& symbols);

}  // namespace ricci::statements
