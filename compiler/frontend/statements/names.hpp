#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "compiler/frontend/statements/symbols.hpp"
#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::statements {

using Names = std::set<std::string_view>;

/// The words that are indices whatever is given: those that stand bare on the left, in a reduction's brackets, or
/// in a `where`.
Names declared_indices(const syntax::Statement& statement);

/// The bare words anywhere in the subscripts of either side.
Names words_in_subscripts(const syntax::Statement& statement);

/// Makes every bare word an index or an access, and makes a literal of every `size` and of every scalar in a subscript
/// or a bound. Throws a `Mistake` for an unknown name, and for a wrong number of subscripts or arguments.
syntax::Statement resolve_names(syntax::Statement statement, Symbols& symbols);

/// In a resolved tree, every use of an index that no reduction in that tree binds, from left to right.
std::vector<std::string_view> free_indices(const syntax::Node& node);

/// The first use of each.
std::vector<std::string_view> distinct_indices(const syntax::Node& node);

}  // namespace ricci::statements
