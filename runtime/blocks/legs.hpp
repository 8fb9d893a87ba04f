#pragma once

#include "compiler/blocks/pattern.hpp"
#include "compiler/shape_free/labels.hpp"
#include "runtime/blocks/plan.hpp"

namespace ricci::runtime {

/// The sections of each label, which is one section if only dense tensors have it. Throws if the tensors disagree.
blocks::Legs find_legs(const BlockProblem& problem, const shape_free::Labelling& labelling);

}  // namespace ricci::runtime
