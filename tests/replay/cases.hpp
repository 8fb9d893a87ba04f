#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "ricci/options.hpp"
#include "ricci/plan.hpp"

namespace ricci::replay {

/// The arguments of one call of `compile`.
struct Case {
  std::string name{};
  std::string text{};
  std::variant<std::vector<Spec>, std::vector<NamedSpec>> operands{};
  Options options{};
};

/// The suites in a folder and the soak's first subjects. They take turns at the targets, types and precisions, and some
/// get dynamic extents or a memory limit.
std::vector<Case> list_cases(const std::filesystem::path& suites);

}  // namespace ricci::replay
