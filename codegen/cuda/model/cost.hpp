// The parts of the cost model that every family shares.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "codegen/cuda/model/constants.hpp"
#include "codegen/cuda/model/reuse.hpp"
#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/nest.hpp"

namespace ricci::cuda {

inline constexpr std::int64_t warp_size = 32;

inline double real(std::int64_t value) { return static_cast<double>(value); }

/// The tile that holds the first `count` points of one group and the first `other_count` of another.
PerAxis tile_of(const Nest& nest, const Axes& group, std::int64_t count, const Axes& other, std::int64_t other_count);

/// The part of an operand that lies in a tile, as runs of neighbouring bytes.
struct Runs {
  double count = 1;
  std::int64_t bytes = 0;      ///< In each.
  std::int64_t alignment = 1;  ///< Of their starts, in all tiles, if the operand starts on a cache line.

  /// What the L2 cache sends for them: whole sectors.
  double sector_bytes() const;

  /// The cache lines that they touch.
  double lines() const;

  /// Those of them that write part of a sector, which the L2 cache must then merge with the rest.
  double ragged() const;
};

Runs runs_in(const Operand& operand, const PerAxis& tile, const PerAxis& extents);

/// The time for the L2 cache to serve loads of whole sectors while it streams from memory, and to take ragged stores.
double cache_seconds(double loaded_bytes, double ragged_runs, const Target& target);

/// The time to move every operand to or from memory once, if each block touches a tile like this.
double memory_seconds(const Nest& nest, const PerAxis& tile, const Target& target, std::optional<Mirror> mirror = {});

/// How many blocks with this much shared memory fit on a multiprocessor.
std::int64_t blocks_by_shared_memory(std::int64_t bytes, const Target& target);

/// The cycles for a multiprocessor to load some lines through its L1 cache, as copies of under 16 bytes must. Each line
/// holds its place there while it is on its way, and the cache has only what the blocks' shared memory leaves.
double l1_cycles(double lines, std::int64_t shared_bytes, std::int64_t blocks, const Target& target);

/// How many warps fit on a multiprocessor by their threads' registers; none if a thread cannot have so many.
std::int64_t warps_by_registers(std::int64_t registers);

/// The cycles of one scheduler that a warp's multiply-add takes.
double multiply_add_cycles(DType type, const Target& target);

/// The same for any arithmetic.
double issue_cycles(const Operations& operations, const Target& target);

/// How many copies of a body are worth having side by side in the code; at least one. More would be slow to
/// compile, and would outgrow the instruction cache.
std::int64_t most_copies(const Body& body);

/// The time for the busiest multiprocessor to spend `cycles` on each of its share of the blocks, `together` at a time.
double blocks_seconds(double blocks, double cycles, const Target& target, std::int64_t together = 1);

/// The time of a launch that keeps several units busy, each for its own time. They overlap, but never perfectly.
double overlapped(std::initializer_list<double> seconds);

}  // namespace ricci::cuda
