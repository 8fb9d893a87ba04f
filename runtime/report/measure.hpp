#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ricci/plan.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// The times of all the runs of a step, in one run of its plan.
struct StepTime {
  std::size_t step = 0;
  double seconds = 0;
  double predicted_seconds = 0;
  double floor_seconds = 0;  ///< What the device needs for its bytes, for its flops or to start it: the most of those.

  /// "memory", "arithmetic" or "launch". Far from the floor it is the kind of a note, or "functions", if either
  /// applies.
  std::string bound{};
};

struct Measurement {
  std::string device{};           ///< "AMD EPYC 9R45, 2 threads".
  std::vector<StepTime> steps{};  ///< From the slowest.
  double seconds = 0;
  double predicted_seconds = 0;  ///< For as many threads as were measured.
};

/// Times each step on tensors that stand in for the caller's.
Measurement measure(const Recipe& recipe, const ReportOptions& options);

}  // namespace ricci::runtime
