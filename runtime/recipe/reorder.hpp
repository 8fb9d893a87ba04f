#pragma once

#include <optional>

#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// The same plan, taking its names in the order of `wanted`. Nothing if it has other names.
std::optional<Recipe> reorder(Recipe recipe, const Signature& wanted);

}  // namespace ricci::runtime
