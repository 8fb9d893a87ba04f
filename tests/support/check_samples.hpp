// Judges an einsum that is too large to interpret whole, by as many of its elements as a few milliseconds work out.
#pragma once

#include <string>

#include "tests/support/check.hpp"

namespace ricci::test {

/// As `find_fault`, for a problem that asks for no `dtype`. Elements that are NaN, as poison is, are sampled first. By
/// the seed, floats are normal or else small whole numbers, as integers always are. The method's `fill` does not
/// count.
std::string find_sampled_fault(const Problem& problem, Device device, const Method& method = {});

}  // namespace ricci::test
