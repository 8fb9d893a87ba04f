#pragma once

#include <deque>
#include <string>

#include "compiler/frontend/statements/symbols.hpp"
#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::statements {

/// Reductions side by side that use one name share its extent. Where a shifted subscript in one would shorten another,
/// this gives each an index of its own. Returns the new names, which the statement borrows.
[[nodiscard]] std::deque<std::string> part_siblings(syntax::Statement& statement, const Symbols& symbols);

}  // namespace ricci::statements
