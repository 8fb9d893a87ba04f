// Counts of the cases that took each family, and each of its engines.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ricci/plan.hpp"

namespace ricci::soak {

using Counts = std::map<std::string, std::int64_t>;

/// Counts a plan, and the cases that it has run. `is_forced` if its candidates were not the cost model's.
Counts count_plan(const Plan& plan, std::int64_t cases, bool is_forced);

Counts count_one_shot(Specialize setting);

std::int64_t cases_in(const Counts& counts);

/// A table, which shows the engines that no case took too.
std::string to_table(Counts counts);

}  // namespace ricci::soak
