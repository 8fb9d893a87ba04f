// Finds the precompiled plan that is closest to a problem, among those that can serve it.
#pragma once

#include <optional>
#include <string>

#include "ricci/plan.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

struct Precompiled {
  std::optional<Plan> plan{};
  std::string miss{};  ///< Without one: the nearest entry and how it differs, if there are any entries.
};

/// Throws for a mistake in the problem. It needs a worker's stack.
Precompiled find_precompiled(const Problem& problem);

/// Whether that would find one.
bool is_precompiled(const Problem& problem);

/// Drops all that is known of the stores.
void forget_precompiled();

}  // namespace ricci::runtime
