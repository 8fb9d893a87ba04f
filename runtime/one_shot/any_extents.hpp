#pragma once

#include <optional>

#include "ricci/specialize.hpp"
#include "runtime/shape_free/plan.hpp"

namespace ricci::runtime {

/// The dynamic plan that serves every problem with this one's text, types and layouts. Nothing if there is no such
/// plan, if the problem does not fit it, or if it has a mistake. Under `automatic`, also nothing if the problem's own
/// plan would fuse more, or would repay compiling in one run.
std::optional<StandIn> plan_for_any_extents(const Problem& problem, Specialize setting);

}  // namespace ricci::runtime
