#pragma once

#include <optional>

#include "ricci/plan.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

/// A plan that serves a problem without having been compiled for it, and what that is expected to lose.
struct StandIn {
  Plan plan;
  double lost_seconds = 0;     ///< In each run, beside the problem's own plan.
  double compile_seconds = 0;  ///< Of that plan.
};

/// A step that takes this long is given a search of tiles, and much more code.
inline constexpr double large_step_seconds = 1e-5;

/// Plans an einsum on shape-free kernels. The plan can only be run, since it has no reports. Nothing if they cannot do
/// it, or if it has a mistake, which the compiler will name.
std::optional<StandIn> plan_shape_free(const Problem& problem);

}  // namespace ricci::runtime
