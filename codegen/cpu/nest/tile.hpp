#pragma once

#include <cstdint>
#include <vector>

#include "codegen/cpu/nest/graph.hpp"
#include "codegen/cpu/nest/target.hpp"

namespace ricci::cpu {

/// The positions that one pass of the innermost loop covers, all held in registers. They lie side by side in vectors
/// along one axis, and are unrolled along the others. Every loop over an axis, parallel or reduced, steps by its width.
struct Tile {
  ir::AxisId vector_axis = 0;
  std::vector<std::int64_t> widths{};  ///< One for each axis, and no more than a static extent.
  std::int64_t edge_lanes = 1;  ///< Of an edge on the vector axis, if that axis may have any length. It is masked.
  double cycles = 0;            ///< The estimate for one run of the kernel, on one core.
};

/// The tile with the least estimated cost. The size of the code counts too, so small work is quick to compile.
Tile choose_tile(const Graph& graph, const Target& target);

/// The tiles that cover an axis. The last may be narrower than the others.
std::int64_t tile_count(const ir::Kernel& kernel, const Tile& tile, ir::AxisId axis);

/// The width of the tiles that cover what the whole ones leave of an axis, at any of its lengths; 0 if they leave none.
std::int64_t edge_width(const Graph& graph, const Tile& tile, ir::AxisId axis);

/// Whether the last of those may be filled only in part. On the vector axis it is then masked, and on another its spare
/// positions repeat the last one.
bool has_partial_edge(const Graph& graph, const Tile& tile, ir::AxisId axis);

/// Whether such an edge is of two vectors, and has a second copy of its code for when one is enough.
bool has_half_edge(const Graph& graph, const Tile& tile, ir::AxisId axis);

/// The elements in one vector register. Types under 4 bytes mostly widen on the way.
std::int64_t lanes_in(DType type, const Target& target);

/// The same for the widest type in the kernel's busiest loop.
std::int64_t register_lanes(const Graph& graph, const Target& target);

}  // namespace ricci::cpu
