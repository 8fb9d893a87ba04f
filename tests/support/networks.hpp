#pragma once

#include <cstdint>

#include "ricci/order.hpp"
#include "tests/support/random.hpp"

namespace ricci::test {

/// A closed square lattice, with a bond of this extent between neighbours.
Network lattice(std::int64_t side, std::int64_t bond);

/// Each label falls on one to three operands, and some on the output.
Network random_network(Random& random, std::int64_t operands, std::int64_t labels, std::int64_t largest_extent);

/// Any path of pairs.
Order random_path(Random& random, std::size_t operands);

}  // namespace ricci::test
