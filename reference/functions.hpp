// What each scalar function means.
#pragma once

#include <span>

#include "compiler/ir/function.hpp"
#include "reference/elements.hpp"

namespace ricci::reference {

/// The value of a call that works in `type`, which is in the function's domain. Integers and bools are exact. Floats
/// are worked out in long double, and are not rounded to `type`: they neither overflow nor underflow where it would.
///
/// A cast is `convert`, and `require` gives its condition.
Wide value_of(ir::Function function, DType type, std::span<const Wide> arguments);

}  // namespace ricci::reference
