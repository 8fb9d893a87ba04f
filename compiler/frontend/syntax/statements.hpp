#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::syntax {

/// How deep brackets and operators may nest. It bounds the stack of every walk over a tree.
inline constexpr std::size_t max_nesting = 200;

/// One or more statements, which borrow the text. Throws a `Mistake`.
std::vector<Statement> parse_statements(std::string_view text);

}  // namespace ricci::syntax
