// Counts of the cases that took each family, and each of its engines.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "ricci/plan.hpp"

namespace ricci::soak {

using Counts = std::map<std::string, std::int64_t>;

/// Counts a plan, and the cases that it has run. `is_forced` if its candidates were not the cost model's.
Counts count_plan(const Plan& plan, std::int64_t cases, bool is_forced);

Counts count_one_shot(Specialize setting);

inline constexpr std::string_view block_sparse = "block-sparse";
inline constexpr std::string_view constants = "constants";

/// Those of one of these two kinds.
Counts count_cases(std::string_view kind, std::int64_t cases);

std::int64_t cases_in(const Counts& counts);

/// A table, which shows the engines that no case took too.
std::string to_table(Counts counts);

}  // namespace ricci::soak
