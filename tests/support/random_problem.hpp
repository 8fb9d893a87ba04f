#pragma once

#include <cstdint>
#include <vector>

#include "tests/support/check.hpp"

namespace ricci::test {

struct ProblemLimits {
  /// The most that the extents of all labels multiply to. Most problems come within a factor of ten.
  std::int64_t size = 2000;

  int min_operands = 1;
  int max_operands = 4;

  /// The element types to draw from; by default all.
  std::vector<DType> dtypes{};
};

/// A valid einsum that depends on the seed and the limits alone. It may have an ellipsis, an implicit output,
/// diagonals, stretched axes, rank 0 and extent 0; permuted, padded, reversed and zero strides; pointers aligned only
/// to an element; mixed types; and an output of another type, or in an input's memory.
Problem random_problem(std::uint64_t seed, const ProblemLimits& limits = {});

/// The problems for `count` seeds in a row.
std::vector<Problem> random_problems(std::uint64_t first_seed, int count, const ProblemLimits& limits = {});

}  // namespace ricci::test
