#pragma once

#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// Whether every position in the recipe names a part that it has, so that Ricci's own code can run and explain it
/// safely. Its binaries are taken on trust.
bool is_sound(const Recipe& recipe);

}  // namespace ricci::runtime
