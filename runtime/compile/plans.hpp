// The plans in memory, which all threads share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ricci/plan.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

inline constexpr std::size_t most_plans_in_memory = 1024;

/// The plan from memory, or else from `obtain_plan`. Threads that want the same plan wait for one build.
Plan find_plan(const Problem& problem);

/// Starts that in the background, unless the caller's threads and earlier such work leave no core free. A failure is
/// left for `find_plan` to meet again.
void prepare_plan(const Problem& problem, int busy_threads);

/// Empties the cache in memory, as if the process had just started.
void forget_plans();

/// Changes with each call of `forget_plans`, for those that keep plans of their own.
std::uint64_t plan_epoch();

}  // namespace ricci::runtime
