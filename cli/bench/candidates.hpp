#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ricci/plan.hpp"

namespace ricci::cli {

inline constexpr std::string_view candidate_columns = "step\tfamily\tschedule\tpredicted_us\tmeasured_us\tchosen";

/// Those columns for each implementation that was timed when the plan was tuned.
std::vector<std::string> candidate_rows(const Plan& plan);

}  // namespace ricci::cli
