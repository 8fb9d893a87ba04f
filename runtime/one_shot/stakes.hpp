// Whether a call's own plan is worth compiling.
#pragma once

#include <cstdint>
#include <string>

namespace ricci::runtime {

/// What is predicted of a plan that stands in for a call's own.
struct Stakes {
  double seconds = 0;       ///< Of one run of the call's own plan.
  double lost_seconds = 0;  ///< In each run of the stand-in.
  double steps = 1;
};

/// The calls whose losses add up to the cost of compiling. To switch then costs at most twice what the better choice
/// would have, however many calls follow.
std::uint64_t calls_to_repay(const Stakes& stakes, const std::string& target);

}  // namespace ricci::runtime
