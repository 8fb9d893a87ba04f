// The accuracy that docs/functions.md promises.
#pragma once

#include <cstddef>
#include <vector>

#include "compiler/ir/function.hpp"
#include "tests/maths/samples.hpp"

namespace ricci::test {

struct Worst {
  /// In ulps of the exact result's modulus. It is infinite for a wrong integer, NaN, infinity or sign of zero.
  double error = 0;
  std::size_t sample = 0;
  std::size_t judged = 0;  ///< How many samples there is a promise about.
};

Worst worst_error(ir::Function function, DType type, const std::vector<Sample>& samples,
                  const std::vector<reference::Wide>& results);

double allowed_error(ir::Function function, DType type, bool on_gpu);

}  // namespace ricci::test
