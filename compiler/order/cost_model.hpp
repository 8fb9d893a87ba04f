#pragma once

#include <algorithm>
#include <functional>

#include "ricci/dtype.hpp"

namespace ricci::compiler {

/// What the optimiser knows of the machine.
struct CostModel {
  double flops_per_second = 1e12;
  double bytes_per_second = 1e11;
  double launch_seconds = 1e-6;

  /// A step costs the larger of its arithmetic and its traffic, plus a launch.
  double seconds(double flops, double bytes) const {
    return std::max(flops / flops_per_second, bytes / bytes_per_second) + launch_seconds;
  }
};

/// The machine's rates for arithmetic in one type.
using CostModelFor = std::function<CostModel(DType)>;

}  // namespace ricci::compiler
