#pragma once

#include "compiler/statements/form.hpp"
#include "compiler/statements/symbols.hpp"
#include "compiler/syntax/tree.hpp"

namespace ricci::statements {

/// The extent of every index of a resolved statement. `result` is the shape that the left side must have, if that is
/// known. Throws a `Mistake` if extents clash or one stays open. It does not check that accesses stay in bounds.
Extents infer_extents(const syntax::Statement& statement, const Symbols& symbols, const Shape* result);

}  // namespace ricci::statements
