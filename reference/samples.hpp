// What the benchmark holds the result of index statements to. It shares the front end with Ricci, and nothing after it.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reference/elements.hpp"

namespace ricci::reference {

/// An input whose element n, in row-major order, is element n of `period`, which repeats if it is too short.
struct PeriodicInput {
  std::string name{};
  Spec spec{};
  Operand period{};
};

/// One element of a result.
struct Sample {
  std::int64_t offset = 0;  ///< In row-major order.
  std::complex<double> value{};
};

struct Samples {
  /// Sorted by offset. The first and the last element of the result are among them.
  std::vector<Sample> elements{};

  /// If the result is an `argmin` or an `argmax`, the number of positions to choose from. Near ties may fall either
  /// way, so each sample is then the value at the best position, and `value_at` gives that at any other.
  std::int64_t choices = 0;
  std::function<std::complex<double>(std::int64_t offset, std::int64_t choice)> value_at{};
};

/// Evaluates up to 4,096 elements of what the last statement assigns, in double: fewer if they are costly.
Samples sample_program(std::string_view text, std::span<const PeriodicInput> inputs);

}  // namespace ricci::reference
