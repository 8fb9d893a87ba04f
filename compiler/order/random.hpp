#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>

namespace ricci::order {

/// The standard fixes this engine's numbers, but not those of its distributions.
using Random = std::mt19937_64;

/// Above 0, and at most 1. It uses only the upper 53 bits.
inline double unit_of(std::uint64_t bits) { return static_cast<double>((bits >> 11) + 1) * 0x1p-53; }

/// Uniform on a logarithmic scale.
inline double draw_between(Random& random, double low, double high) {
  return low * std::pow(high / low, unit_of(random()));
}

inline bool draw_chance(Random& random, double probability) { return unit_of(random()) <= probability; }

}  // namespace ricci::order
