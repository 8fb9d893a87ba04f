#pragma once

#include "cli/bench/suite.hpp"
#include "cli/bench/timer.hpp"
#include "ricci/plan.hpp"

namespace ricci::cli {

/// What running one case showed.
struct Trial {
  double seconds = 0;         ///< For one call.
  double error = 0;           ///< The norm of the difference over the norm of the reference, on sampled elements.
  std::int64_t poisoned = 0;  ///< The elements of the whole result that were never written, or are NaN or no position.
};

/// Runs the plan once on standard normal inputs, with its output and workspace poisoned; checks it; and times it.
Trial run_trial(const Plan& plan, const Case& test, Device device, Timer& timer);

}  // namespace ricci::cli
