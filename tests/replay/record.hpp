#pragma once

#include <set>
#include <string>

#include "tests/replay/cases.hpp"

namespace ricci::replay {

/// All that the compiler decides for a case, short of compiling its kernels.
struct Record {
  /// The plan as it would be stored, with its sources, and then every offer of each CUDA family for each step.
  std::string text{};
  std::set<std::string> families{};  ///< Of the plan's CUDA launches.
};

/// A case that Ricci refuses has the error as its text.
Record make_record(const Case& one);

}  // namespace ricci::replay
