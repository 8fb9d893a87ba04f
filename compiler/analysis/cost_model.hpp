#pragma once

#include <algorithm>
#include <functional>

#include "ricci/dtype.hpp"

namespace ricci::ir {
struct Kernel;
}  // namespace ricci::ir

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

  /// Whether a product among the stages of a row, as in a softmax, shares its loads among several terms.
  bool tiles_rows = true;

  /// The time of a kernel whose stages hand their results to each other on chip; infinite if they do not fit there.
  /// Only the back end can tell, since that turns on its tiles. Empty if it runs no such chains.
  std::function<double(const ir::Kernel&)> chain_seconds{};

  /// The same for two products of 16-bit floats in a row, with the reductions that lie between them.
  std::function<double(const ir::Kernel&)> relay_seconds{};

  /// A step costs the larger of its arithmetic and its traffic, plus a launch.
  double seconds(double flops, double bytes) const {
    return std::max(flops / flops_per_second, bytes / bytes_per_second) + launch_seconds;
  }
};

/// The machine's rates for arithmetic in one type.
using CostModelFor = std::function<CostModel(DType)>;

}  // namespace ricci::compiler
