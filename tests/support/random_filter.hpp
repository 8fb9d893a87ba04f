#pragma once

#include <cstdint>

#include "tests/support/program_problem.hpp"

namespace ricci::test {

/// A filter or a pool on up to three axes, each with its own window, stride or dilation, direction and padding.
/// Its result has up to about `elements`.
ProgramProblem random_filter(std::uint64_t seed, std::int64_t elements);

/// A convolution with such windows that also sums over channels, or its gradients.
ProgramProblem random_convolution(std::uint64_t seed, std::int64_t elements);

}  // namespace ricci::test
