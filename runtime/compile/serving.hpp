// Whether a plan that was made for one problem gives what another asks for.
#pragma once

#include <vector>

#include "runtime/problem/problem.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// The normalised specs of all the problem's outputs. Throws for any mistake in the problem.
std::vector<Spec> all_outputs(const Problem& problem);

/// Whether statements would mean the same without their outputs, from which they may take an extent or a type.
bool ignores_outputs(const Problem& problem);

}  // namespace ricci::runtime
