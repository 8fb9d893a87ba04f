#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/cpu/nest/graph.hpp"
#include "codegen/cpu/nest/target.hpp"
#include "codegen/cpu/nest/tile.hpp"

namespace ricci::cpu {

/// Axes, from the outermost loop to the innermost.
using Order = std::vector<ir::AxisId>;

/// The loops of one pass. A long sum is formed block by block, each from zero, so that its rounding error grows slowly.
struct PassLoops {
  Order order{};

  /// For each of those axes, the tiles in a block, and in the blocks within that. Each number divides the one before.
  std::vector<std::vector<std::int64_t>> blocks{};
};

/// A task takes one tile of each shared axis outside `cut_level`, a run of tiles of the axis at that level, and all of
/// those inside it. One task forms all of an output element, so no result depends on how tasks are dealt to threads.
struct Schedule {
  Tile tile{};
  Order shared{};
  std::vector<Order> nests{};  ///< The axes that each adds, inside the shared ones.
  std::vector<PassLoops> passes{};
  std::size_t cut_level = 0;
  std::int64_t run_tiles = 1;
  std::int64_t tasks = 1;
};

/// As one task.
Schedule choose_schedule(const Graph& graph, const Target& target);

void divide_into_tasks(const Graph& graph, const Target& target, Schedule& schedule);

/// "vectors along axis 1, tile 6x64x1".
std::string to_string(const Schedule& schedule);

}  // namespace ricci::cpu
