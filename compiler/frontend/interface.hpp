#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ricci/expression.hpp"

namespace ricci::compiler {

/// Whether the expression is a program of index statements, and not an einsum.
bool is_program(Expression expression);

/// The names in a program of index statements, which is all that can be known without its tensors. Each list is in the
/// order of first appearance.
struct Interface {
  /// Tensors and scalars that are read before any statement assigns them, and so must be given.
  std::vector<std::string> read{};

  /// The words in subscripts and bounds that their statements do not declare as indices. If an integer scalar has such
  /// a name, its value is part of the plan. Those that nothing is given for are indices, so they are not in `read`.
  std::vector<std::string> fixed{};

  std::vector<std::string> assigned{};  ///< What may be an output.
  std::string result{};                 ///< What the last statement assigns.
};

/// Throws for a mistake of syntax.
Interface interface_of(std::string_view text);

/// Equal for expressions that differ only in their spacing and comments. Throws for a mistake of syntax.
std::string bare_spelling(Expression expression);

}  // namespace ricci::compiler
