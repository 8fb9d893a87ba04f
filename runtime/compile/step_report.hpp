// What a recipe keeps of a step for reports, in the user's own names.
#pragma once

#include <span>
#include <string>

#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// All but where its data come from and go to.
StepReport report_on(const compiler::Step& step, const codegen::Implementation& implementation,
                     const std::string& target);

/// A back end calls tensors "in0" and "out0", and axes "axis 1".
std::string with_names(std::string_view schedule, const compiler::Step& step);

/// The last position that every gather can take, or a small number if there is no gather.
std::int64_t largest_position(std::span<const compiler::Step> steps);

}  // namespace ricci::runtime
