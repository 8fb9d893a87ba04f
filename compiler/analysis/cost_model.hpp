#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include <cmath>
#include "compiler/ir/kernel.hpp"
#include "compiler/ir/numerics.hpp"

namespace ricci::compiler {

/// How fast a machine is at work in one type.
struct Rates {
  double flops_per_second = 1e12;  ///< In a large product of two factors.
  double bytes_per_second = 1e11;
  double launch_seconds = 1e-6;

  /// For all other arithmetic, counted as `ir::flops` counts it.
  double operations_per_second = 1e11;

  /// How many times longer than at that rate the epilogue of a tiled product may take.
  double epilogue_slowdown = 1;

  /// A step costs the larger of its arithmetic and its traffic, plus a launch.
  double seconds(double flops, double bytes) const {
    return std::max(flops / flops_per_second, bytes / bytes_per_second) + launch_seconds;
  }
};

/// Several reductions in one kernel, which share their work on chip.
enum class Pattern : std::uint8_t {
  chain,    ///< Small contractions in a row.
  relay,    ///< Products of 16-bit floats back to back, with the reductions between them.
  columns,  ///< Reductions along rows and down their columns, in one pass.
};

/// The time of such a kernel; infinite if it does not fit. Only the back end can tell, since that turns on its tiles.
using FusedSeconds = std::function<double(Pattern, const ir::Kernel&)>;

/// The same function, but it works out the time of each kernel only once. Any thread may call it.
FusedSeconds memoized(FusedSeconds seconds);

/// What the optimiser knows of the machine.
struct CostModel {
  /// For factors of a type, at a precision.
  std::function<Rates(DType, Precision)> rates_for = [](DType, Precision) { return Rates{}; };

  /// How many rows a kernel needs to keep the machine busy, if it cannot share out the work within a row.
  double busy_rows = 16;

  /// Whether the back end works out each factor of a tiled product once, however often the product reads it.
  bool packs_factors = false;

  /// Whether it also takes a factor that is a guarded load for no more than that load costs by itself: it reads it
  /// where it lies, or else stores it once for each element.
  bool guards_factors = false;

  /// Whether one tile can serve several products of 16-bit floats: two that share a factor, or some that are added.
  bool joins_products = false;

  /// Whether a product among the reductions of a row, as in a softmax, shares its loads among several terms.
  bool tiles_rows = true;

  /// A stencil that moves more bytes than this does its loads from the nearest cache while it waits for memory.
  double hiding_bytes = INFINITY;

  /// A product with fewer terms takes no longer than a launch, even if its factors are not rounded.
  double least_rounded_terms = 0x1p27;

  FusedSeconds fused_seconds{};  ///< Empty if the back end runs no such kernel.

  /// For arithmetic in a type. The products whose rate matters are large, and so have their factors rounded if they
  /// may.
  Rates rates(DType type, const ir::Numerics& numerics = {}) const {
    return rates_for(numerics.factor_type(type), numerics.precision);
  }
};

}  // namespace ricci::compiler
