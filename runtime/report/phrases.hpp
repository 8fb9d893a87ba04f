// What several forms of a report say alike.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ricci/plan.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// "f32[2,3]", or with names "A=f32[2,3]".
std::vector<std::string> spell(const std::vector<Spec>& specs, const std::vector<std::string>& names = {});

/// "1.25 ms".
std::string spell_seconds(double seconds);

/// "83%".
std::string spell_share(double part, double whole);

/// A few lines: the operands, the costs, the dynamic extents and the slices.
std::string describe_plan(const Plan& plan, const Recipe& recipe);

/// Indented lines: all that there is to say of a step below its description.
std::string describe_step(const Recipe& recipe, std::size_t index, double runs);

/// One line: the last statement that the step comes from, or else what it stores.
std::string source_of(const StepReport& step);

/// The step's own, and the spills of its kernels.
std::vector<Note> notes_of(const Recipe& recipe, std::size_t step);

/// Of one run, with all its slices.
double predicted_seconds(const Recipe& recipe);

}  // namespace ricci::runtime
