#pragma once

#include "ricci/device.hpp"
#include "runtime/problem/problem.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// As `build_recipe`, but each step takes whichever of the cost model's best few implementations runs fastest on a GPU.
/// The steps themselves, and so the order of contraction and what is fused, are those of an untuned plan.
Recipe tune_recipe(const Problem& problem, Device device);

}  // namespace ricci::runtime
