// A naive interpreter of the unoptimised program, in wide precision. Every back end is tested against it.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ricci/dtype.hpp"
#include "ricci/expression.hpp"
#include "ricci/spec.hpp"

namespace ricci::reference {

/// Holds a value of any element type exactly, 64-bit integers included.
using Wide = std::complex<long double>;

/// A tensor in host memory.
struct Operand {
  Spec spec{};
  const void* data = nullptr;  ///< Element (0, ..., 0).
};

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

/// The elements of a tensor, in row-major order.
std::vector<Wide> read(const Operand& tensor);

/// Converts `values`, given in row-major order, to the spec's type, and stores them around element (0, ..., 0).
void write(const Spec& spec, void* data, std::span<const Wide> values);

/// A value of type `from` as a cast to `to` leaves it: wrapped, saturated or rounded.
Wide convert(Wide value, DType from, DType to);

}  // namespace ricci::reference
