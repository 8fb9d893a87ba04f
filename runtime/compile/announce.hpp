#pragma once

#include <chrono>

#include "ricci/plan.hpp"
#include "runtime/compile/recipes.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

/// Shows a plan that has just come into memory, as far as $RICCI_LOG and $RICCI_DUMP ask.
void announce(const Problem& problem, const Plan& plan, Origin origin, std::chrono::duration<double> time);

}  // namespace ricci::runtime
