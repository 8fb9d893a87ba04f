#pragma once

#include <string>

#include "runtime/recipe/recipe.hpp"

namespace ricci::cuda {

/// A CUDA launch as a file that needs no other, with its grid and its arguments. All of it is in a namespace of its
/// own, so the files of one plan can be joined.
std::string standalone_source(const runtime::Recipe& recipe, const runtime::Launch& launch);

}  // namespace ricci::cuda
