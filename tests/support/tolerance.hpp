#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "ricci/dtype.hpp"
#include "ricci/precision.hpp"
#include "tests/reference/reference.hpp"

namespace ricci::test {

/// What decides how far a result may be from the reference's.
struct Tolerance {
  std::size_t operands = 2;
  Precision precision = Precision::full;

  /// The inputs are small whole numbers, so sums that stay well inside the mantissa have no error at all.
  bool whole_numbers = false;
};

/// Says which of the elements that were stored as `stored` are wrong; empty if none is. `expected` is in the result's
/// own type.
std::string compare(std::span<const reference::Wide> actual, DType stored, const reference::Result& expected,
                    const Tolerance& tolerance);

}  // namespace ricci::test
