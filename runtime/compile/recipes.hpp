#pragma once

#include <cstdint>

#include "runtime/problem/problem.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

enum class Origin : std::uint8_t { precompiled, cached, built };

struct Found {
  Recipe recipe;
  Origin origin;
};

/// From a precompiled folder, or else from the automatic cache, or else newly built, unless $RICCI_JIT is off.
Found find_recipe(const Problem& problem);

/// Whether `find_recipe` would take it from a precompiled folder.
bool is_precompiled(const Problem& problem);

/// What this build of Ricci makes of the problem, from the automatic cache if it is there.
Recipe current_recipe(const Problem& problem);

}  // namespace ricci::runtime
