#pragma once

#include <string>

#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// A CUDA launch as a file that needs no other, with its grid and its arguments. All of it is in a namespace of its
/// own, so the files of one plan can be joined.
std::string standalone_source(const Recipe& recipe, const Launch& launch);

}  // namespace ricci::runtime
