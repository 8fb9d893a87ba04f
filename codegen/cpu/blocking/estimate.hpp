// The cost model of cache tiles. Its constants were fitted on a Zen 3.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/cpu/blocking/flow.hpp"

namespace ricci::cpu::blocking {

inline constexpr int tasks_for_each_core = 8;

/// One phase of the work on a cache tile.
struct Work {
  double runs = 0;
  double instruction_cycles = 0;  ///< For each run, as is the next.
  double memory_cycles = 0;
  double slowdown = 1;  ///< Of the instructions, where data that they use again does not stay near.
};

struct Estimate {
  std::vector<Work> packs{};  ///< For each factor.
  Work core{};
  Work epilogue{};
  double cache_tiles = 1;        ///< Along the parallel axes.
  double whole_cache_tiles = 1;  ///< The same, with the shorter ones counted in part.

  /// The factor that stays in the cache while the cache tiles move along the axes that it lacks.
  std::optional<std::size_t> kept{};

  /// Those of all cores together.
  double cycles() const;

  /// From the start to the end, with every core at work.
  double elapsed_cycles(const Target& target) const;

  std::int64_t tasks(const Target& target) const;
};

/// Whether a run can find that one cache tile holds all of a dynamic sum, and then store whole vectors. The sum is
/// taken to be its typical length over `shrinkage`.
bool may_take_one_step(const Outline& outline, const Strategy& strategy, const PerAxis& cache_tile, int shrinkage);

/// False if the cache tile cannot run, or is too large. The estimate is an argument so that a search allocates nothing.
bool estimate_cache_tile(const Flow& flow, const PerAxis& cache_tile, Estimate& estimate);

}  // namespace ricci::cpu::blocking
