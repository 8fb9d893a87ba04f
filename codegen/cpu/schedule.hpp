#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/cpu/graph.hpp"
#include "codegen/cpu/target.hpp"
#include "codegen/cpu/tile.hpp"

namespace ricci::cpu {

/// Axes, from the outermost loop to the innermost.
using Order = std::vector<ir::AxisId>;

/// The loops of one pass. A long sum is formed block by block, so that its rounding error grows slowly.
struct PassLoops {
  Order order{};
  std::optional<ir::AxisId> blocked_axis{};
  std::int64_t block_tiles = 1;  ///< The tiles of `blocked_axis` in one block.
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
