#pragma once

#include <optional>

#include "compiler/frontend/syntax/tokens.hpp"
#include "compiler/ir/scalar.hpp"

namespace ricci::syntax {

/// The constant that a number or a word such as `pi` stands for; nothing for any other token. Throws a `Mistake` for a
/// number that no type holds.
std::optional<ir::Scalar> literal_of(const Token& token);

}  // namespace ricci::syntax
