#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "codegen/cpu/blocking/choice.hpp"

namespace ricci::cpu::blocking {

/// Where data goes under one strategy, in the form that the cost model asks about for each cache tile.
struct Flow {
  Flow(const Outline& kernel_outline, const Strategy& chosen);

  const Outline& outline;
  const Strategy& strategy;
  std::vector<const Operand*> direct;  ///< What the core reads and writes in the kernel's own buffers.

  // The axes of each factor and of the totals, as they would lie in local memory.
  std::vector<AxisList> factor_orders;
  AxisList totals_order;

  std::vector<bool> is_summed;  ///< For each axis.
  double footprint = 0;         ///< The bytes of all operands.
};

inline double real(std::int64_t value) { return static_cast<double>(value); }

inline double bytes_of(const ir::Scalar& value) { return static_cast<double>(size_of(value.type)); }

inline double volume(const AxisList& axes, const PerAxis& cache_tile) {
  double count = 1;
  for (const ir::AxisId axis : axes) count *= real(cache_tile[axis]);
  return count;
}

/// The first of the axes on which the cache tile is longer than 1.
inline std::optional<ir::AxisId> first_in(const AxisList& axes, const PerAxis& cache_tile) {
  const auto found = std::ranges::find_if(axes, [&](ir::AxisId axis) { return cache_tile[axis] > 1; });
  return found == axes.end() ? std::nullopt : std::optional(*found);
}

inline double positions_in(const PerAxis& cache_tile) {
  double count = 1;
  for (const std::int64_t length : cache_tile) count *= real(length);
  return count;
}

}  // namespace ricci::cpu::blocking
