// Stored plans of an earlier revision, which may have a fault that has since been mended.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "runtime/problem/problem.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// Why the plan may give a wrong result for its problem, to follow "it"; empty if no mended fault can touch it. Throws
/// if the problem is now an error.
std::string_view mended_fault_in(const Recipe& recipe, const Problem& problem);

/// The value of `Recipe::unguarded_launch` for a plan that has no such fault.
std::optional<std::size_t> find_unguarded_launch(const Recipe& recipe);

/// Whether that would hold up a GPU's stream in each run.
bool waits_for_gathers(const Recipe& recipe);

}  // namespace ricci::runtime
