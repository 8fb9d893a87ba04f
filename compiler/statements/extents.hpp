#pragma once

#include "compiler/statements/form.hpp"
#include "compiler/statements/uses.hpp"
#include "compiler/syntax/tree.hpp"

namespace ricci::statements {

/// The extent of every index of a resolved statement, if dynamic axes have their typical ones. Throws a `Mistake` if
/// extents clash or one stays open. It does not check that accesses stay in bounds.
Extents infer_extents(const syntax::Statement& statement, const Uses& uses);

}  // namespace ricci::statements
