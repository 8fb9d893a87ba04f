#pragma once

#include <algorithm>
#include <functional>

#include "ricci/dtype.hpp"

namespace ricci::compiler {

/// What the optimiser knows of the machine.
struct CostModel {
  double flops_per_second = 1e12;  ///< In a large product of two factors.
  double bytes_per_second = 1e11;
  double launch_seconds = 1e-6;

  /// For all other arithmetic, counted as `ir::flops` counts it.
  double operations_per_second = 1e11;

  /// How many rows a kernel needs to keep the machine busy, if it cannot share out the work within a row.
  double busy_rows = 16;

  /// Whether the back end works out each factor of a tiled product once, however often the product reads it.
  bool packs_factors = false;

  /// A step costs the larger of its arithmetic and its traffic, plus a launch.
  double seconds(double flops, double bytes) const {
    return std::max(flops / flops_per_second, bytes / bytes_per_second) + launch_seconds;
  }
};

/// The machine's rates for arithmetic in one type.
using CostModelFor = std::function<CostModel(DType)>;

}  // namespace ricci::compiler
