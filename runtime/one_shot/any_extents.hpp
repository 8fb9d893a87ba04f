#pragma once

#include <optional>

#include <cstdint>
#include "ricci/plan.hpp"
#include "ricci/specialize.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

struct AnyExtents {
  Plan plan;
  std::uint64_t calls = 0;  ///< That it is to serve, if the setting is automatic.
};

/// The dynamic plan that serves every problem with this one's text, types and layouts. Nothing if there is no such
/// plan, if the problem does not fit it, or if it has a mistake. Under `automatic`, also nothing if the problem's own
/// plan would fuse more, or would repay compiling in one run.
std::optional<AnyExtents> plan_for_any_extents(const Problem& problem, Specialize setting);

}  // namespace ricci::runtime
