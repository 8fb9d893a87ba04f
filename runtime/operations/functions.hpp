// The functions that the public enumerations stand for. Each throws for a value that is no enumerator.
#pragma once

#include <optional>

#include "compiler/ir/function.hpp"
#include "ricci/operations.hpp"

namespace ricci::operations {

/// Nothing for the identity.
std::optional<ir::Function> function_of(Unary op);

ir::Function function_of(Binary op);
ir::Function function_of(Combiner combiner);

}  // namespace ricci::operations
