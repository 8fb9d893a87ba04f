#pragma once

#include "runtime/recipe/backend.hpp"

namespace ricci::cpu {

extern const runtime::Backend backend;

}  // namespace ricci::cpu
