#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "reference/elements.hpp"

namespace ricci::test {

/// The arguments of one call, of which a function takes as many as it needs.
using Sample = std::array<reference::Wide, 3>;

/// Combinations of the type's special values, and then `count` seeded draws of every size. The type holds each exactly.
std::vector<Sample> samples_of(DType type, std::size_t count);

}  // namespace ricci::test
