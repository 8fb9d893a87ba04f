#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "cli/bench/suite.hpp"
#include "reference/samples.hpp"
#include "ricci/tensor.hpp"

namespace ricci::cli {

/// How many elements an operand has before its values repeat. It is prime, so no stride and no wrapped offset is
/// likely to be a multiple of it.
inline constexpr std::int64_t operand_period = 1'048'573;

using reference::Sample;

/// Evaluates some elements of the result without Ricci's compiler, summing in long double. They are sorted by offset,
/// and the first and the last of the result are among them.
///
/// Each of `periods` is a vector on the CPU. Element n of its operand, in row-major order, is its element
/// n % operand_period.
std::vector<Sample> evaluate_samples(const Contraction& contraction, const std::vector<Tensor>& periods);

/// An element of a tensor, exactly.
template <class T>
std::complex<double> widen(T element) {
  if constexpr (std::is_class_v<T> && sizeof(T) <= 2) {
    return static_cast<float>(element);
  } else if constexpr (std::is_class_v<T>) {
    return element;
  } else {
    return static_cast<double>(element);
  }
}

}  // namespace ricci::cli
