// The parts of the cost model that every family shares.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "codegen/cuda/nest.hpp"
#include "codegen/cuda/target.hpp"

namespace ricci::cuda {

inline constexpr std::int64_t warp_size = 32;
inline constexpr double launch_seconds = 2.5e-6;

/// From asking for global memory to having it, on a busy card.
inline constexpr double memory_latency_cycles = 1000;

/// The part of an operand that lies in a box, as runs of neighbouring bytes.
struct Runs {
  double count = 1;
  double bytes = 0;  ///< In each.

  /// What the L2 cache sends for them: whole sectors.
  double sector_bytes() const;

  /// The cache lines that they touch. The load-store unit handles one in a cycle.
  double lines() const;
};

Runs runs_in(const Operand& operand, const PerAxis& box);

/// The time to move every operand to or from memory once, if each block touches a box like this.
double memory_seconds(const Nest& nest, const PerAxis& box, const Target& target);

/// How many blocks with this much shared memory fit on a multiprocessor.
std::int64_t blocks_by_shared_memory(std::int64_t bytes, const Target& target);

/// The cycles of one scheduler that a warp's multiply-add takes.
double multiply_add_cycles(DType type, const Target& target);

/// The time for the busiest multiprocessor to spend `cycles` on each of its share of the blocks, `together` at a time.
double blocks_seconds(double blocks, double cycles, const Target& target, std::int64_t together = 1);

/// The time of a launch that keeps several units busy, each for its own time. They overlap, but never perfectly.
double overlapped(std::initializer_list<double> seconds);

}  // namespace ricci::cuda
