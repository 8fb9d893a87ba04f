#pragma once

#include "ricci/plan.hpp"
#include "runtime/plan/problem.hpp"

namespace ricci::runtime {

/// The plan from memory, or else from disk, or else newly built. Threads that want the same plan wait for one build.
Plan find_plan(const Problem& problem);

/// Empties the cache in memory, as if the process had just started.
void forget_plans();

}  // namespace ricci::runtime
