#pragma once

#include <cstdint>
#include <vector>

#include "codegen/cpu/graph.hpp"
#include "codegen/cpu/target.hpp"

namespace ricci::cpu {

/// The positions that one pass of the innermost loop covers, all held in registers. They lie side by side in vectors
/// along one axis, and are unrolled along the others. Every loop over an axis, parallel or reduced, steps by its width.
struct Tile {
  ir::AxisId vector_axis = 0;
  std::vector<std::int64_t> widths{};  ///< One for each axis, and no more than its extent.
  double cycles = 0;                   ///< The estimate for the whole kernel, on one core.
};

/// The tile with the least estimated cost. The size of the code counts too, so small work is quick to compile.
Tile choose_tile(const Graph& graph, const Target& target);

/// The tiles that cover an axis. The last may be narrower than the others.
std::int64_t tile_count(const ir::Kernel& kernel, const Tile& tile, ir::AxisId axis);

}  // namespace ricci::cpu
