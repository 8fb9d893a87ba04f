#pragma once

#include <cstdint>
#include <string>

#include "ricci/device.hpp"

namespace ricci::test {

/// Runs seeded statements, or their gradients, once with a constant operand and once with the same values as an
/// ordinary one. Their elements are small whole numbers, so the results must be equal. Empty if they are.
std::string find_constant_fault(std::uint64_t seed, std::int64_t longest, Device device);

}  // namespace ricci::test
