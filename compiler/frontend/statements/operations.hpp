// Typed calls: each promotes its operands, and throws a `Mistake` if its function is not defined on them.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/frontend/statements/value.hpp"

namespace ricci::statements {

/// `word` is how the user spelled the function.
Value apply(ir::Function function, std::string_view word, std::vector<Value> arguments, Scope& scope);

/// An operand of a run, with the operator before it.
struct Link {
  std::string_view symbol{};
  Value value{};
};

/// Types are promoted pair by pair, from the left. A long run becomes a shallow tree.
Value apply_in_turn(Value first, std::vector<Link> rest, Scope& scope);

/// All factors are promoted at once, after any numbers at the start have been worked out.
Value multiply(Value first, std::vector<Link> rest, Scope& scope);

}  // namespace ricci::statements
