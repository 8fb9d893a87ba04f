// Einsums by one loop in wide precision, with what the promise of accuracy needs to know of each element.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "reference/elements.hpp"
#include "ricci/dtype.hpp"
#include "ricci/expression.hpp"
#include "ricci/spec.hpp"

namespace ricci::reference {

struct Result {
  Spec spec{};  ///< The result's type and shape, row-major.

  /// In row-major order. Integers and bools are exact; floats are not rounded to the result's type.
  std::vector<Wide> values{};

  /// For each element, the sum of its terms' absolute values, which is what bounds a rounding error.
  std::vector<long double> magnitudes{};

  /// How many terms each element sums.
  std::int64_t terms = 1;
};

/// Evaluates an einsum by one loop over all its labels. `dtype` is as in `Options`; `output_dtype` is the type of a
/// bound output, which the result is cast to. Throws what the compiler throws for a user's mistake.
Result evaluate(Expression expression, std::span<const Operand> operands, std::optional<DType> dtype = {},
                std::optional<DType> output_dtype = {});

}  // namespace ricci::reference
