#pragma once

#include <vector>

#include "ricci/tensor.hpp"

#include "runtime/recipe/runner.hpp"

namespace ricci::runtime {

/// What a plan can run on in place of the caller's tensors and numbers.
struct StandIns {
  std::vector<Tensor> inputs{};
  std::vector<Tensor> outputs{};
  std::vector<Word> scalars{};
  std::vector<std::int64_t> extents{};  ///< The typical values of the parameters.
};

/// Allocates and fills them on the default stream. A name that is read and then assigned has one tensor.
///
/// Kernels take slower paths for values that are not finite, and a card runs faster on zeros, so floats lie between 0
/// and 1, where logarithms and roots are real. Integers are positions that all the plan's gathers can take.
StandIns make_stand_ins(const Recipe& recipe, Device device);

}  // namespace ricci::runtime
