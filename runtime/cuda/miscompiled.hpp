#pragma once

#include "runtime/recipe/recipe.hpp"

namespace ricci::cuda {

/// Whether a kernel of a plan of revision 1 has a pattern that NVRTC or ptxas is known to compile wrongly.
bool may_be_miscompiled(const runtime::Recipe& recipe);

}  // namespace ricci::cuda
