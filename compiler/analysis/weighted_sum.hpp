#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>

#include "compiler/ir/scalar.hpp"

namespace ricci::ir {

using Weights = std::map<std::size_t, double>;

/// If some values read several reductions only through one sum of modest multiples of them, those multiples. The first
/// reduction's is 1. One accumulator can then take all their terms, and stand for the first, with 0 for the others.
std::optional<Weights> common_weights(std::span<const Scalar> values, std::span<const std::size_t> reductions);

}  // namespace ricci::ir
