#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "compiler/support/text.hpp"
#include "ricci/expression.hpp"

namespace ricci::syntax {

inline constexpr std::size_t max_operands = 10000;

/// One use of a label, or an ellipsis.
struct Label {
  std::int64_t key = 0;    ///< The code point, the number in a label list, or `LabelLists::ellipsis`.
  std::string name{};      ///< As it is written.
  std::size_t offset = 0;  ///< In the text, in bytes.

  bool is_ellipsis() const { return key == LabelLists::ellipsis; }
};

struct Term {
  std::vector<Label> labels{};
  std::size_t offset = 0;
};

/// An einsum that is well formed as far as can be told without its operands.
struct Einsum {
  std::string text{};  ///< What messages quote. Label lists are written out: "[0,1],[1,2]->[0,2]".
  std::vector<Term> inputs{};
  Term output{};  ///< Filled in if the expression leaves it out.
};

/// Throws for a malformed expression, and past the limits on text, operands and rank.
Einsum parse_einsum(Expression expression);

}  // namespace ricci::syntax
