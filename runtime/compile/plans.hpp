// The plans in memory, which all threads share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ricci/plan.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

inline constexpr std::size_t most_plans_in_memory = 1024;

/// The plan from memory, or else from `find_recipe`. Threads that want the same plan wait for one build.
Plan find_plan(const Problem& problem);

/// Empties the cache in memory, as if the process had just started.
void forget_plans();

/// Changes with each call of `forget_plans`, for those that keep plans of their own.
std::uint64_t plan_epoch();

}  // namespace ricci::runtime
