#pragma once

#include "runtime/recipe/backend.hpp"

namespace ricci::cuda {

extern const runtime::Backend backend;

}  // namespace ricci::cuda
