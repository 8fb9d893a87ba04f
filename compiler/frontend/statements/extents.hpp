#pragma once

#include "compiler/frontend/statements/form.hpp"
#include "compiler/frontend/statements/uses.hpp"
#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::statements {

/// The extent of every index of a resolved statement, if dynamic axes have their typical ones. Throws a `Mistake` if
/// extents clash or one stays open. It does not check that accesses stay in bounds.
Extents infer_extents(const syntax::Statement& statement, const Uses& uses);

}  // namespace ricci::statements
