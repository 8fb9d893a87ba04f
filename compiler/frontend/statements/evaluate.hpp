#pragma once

#include "compiler/frontend/statements/scope.hpp"
#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::statements {

/// The typed value, in this scope, of a tree whose sums have been placed. Each reduction in it is appended to the
/// program as a definition of its own.
Value evaluate(Scope& scope, const syntax::Node& node);

}  // namespace ricci::statements
