#pragma once

#include <cstdint>

#include "ricci/plan.hpp"
#include "runtime/problem/problem.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

enum class Origin : std::uint8_t { precompiled, cached, built };

struct Found {
  Plan plan;
  Origin origin;
};

/// A precompiled one, or else as $RICCI_JIT allows: from the automatic cache, or newly built.
Found obtain_plan(const Problem& problem);

/// What this build of Ricci makes of the problem, from the automatic cache if it is there.
Recipe current_recipe(const Problem& problem);

}  // namespace ricci::runtime
