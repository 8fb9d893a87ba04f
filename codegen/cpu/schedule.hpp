#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/cpu/target.hpp"
#include "codegen/cpu/tile.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

/// The loops of one stage. A long sum is formed block by block, so that its rounding error grows slowly.
struct StageLoops {
  std::vector<ir::AxisId> order{};  ///< Outermost first.
  std::optional<ir::AxisId> blocked_axis{};
  std::int64_t block_tiles = 1;  ///< The tiles of `blocked_axis` in one block.
};

/// The innermost parallel axis is cut into runs of tiles, and each task takes some consecutive runs. One task forms all
/// of an output element, so no result depends on how tasks are dealt to threads.
struct Schedule {
  Tile tile{};
  std::vector<ir::AxisId> order{};  ///< The parallel axes, outermost first.
  std::vector<StageLoops> stages{};
  std::int64_t run_tiles = 1;
  std::int64_t runs = 1;
  std::int64_t task_runs = 1;
  std::int64_t tasks = 1;
};

/// The kernel has static extents and at least one parallel axis.
Schedule choose_schedule(const ir::Kernel& kernel, const Target& target);

/// "vectors along axis 1, tile 6x64x1, 12 tasks".
std::string to_string(const Schedule& schedule);

}  // namespace ricci::cpu
