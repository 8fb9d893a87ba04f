#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "codegen/cpu/nest/graph.hpp"
#include "codegen/cpu/nest/target.hpp"
#include "codegen/cpu/nest/tile.hpp"

namespace ricci::cpu {

/// A cache line that a later tile will need.
struct Prefetch {
  std::size_t access = 0;  ///< Among the loads, and then the stores.
  std::int64_t bytes = 0;  ///< From the access's place at the tile's first position.
};

/// Whether a kernel moves far more than the caches of the cores hold.
bool outgrows_caches(const ir::Kernel& kernel, const Target& target);

/// A stencil's many loads leave a core little room to run ahead, so it keeps too few lines under way by itself.
struct Prefetches {
  std::vector<Prefetch> each_tile{};

  /// A line of each page that the loop will reach. The walks of the page table then overlap, where each would stall it.
  std::vector<Prefetch> before_loop{};
};

/// For the innermost loop, which runs over `axis`. None unless the kernel is a stencil that outgrows the caches.
Prefetches prefetches_for(const Graph& graph, const Tile& tile, ir::AxisId axis);

}  // namespace ricci::cpu
