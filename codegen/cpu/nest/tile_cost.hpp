#pragma once

#include "codegen/cpu/nest/graph.hpp"
#include "codegen/cpu/nest/tile.hpp"

namespace ricci::cpu {

// A core starts two loads and two vector operations a cycle, and a sum waits for the one before it. That takes
// four cycles, but a loop with no slack loses time at every late load.
inline constexpr double operations_per_cycle = 2;
inline constexpr double latency_cycles = 5;

struct Cost {
  double cycles = 0;
  double instructions = 0;
  double registers = 0;
};

/// Estimates what a kernel costs with one tile. It counts instructions, and knows nothing of caches.
Cost cost_of(const Graph& graph, const Tile& tile, const Target& target);

}  // namespace ricci::cpu
