#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/cuda/families/relay/parts.hpp"
#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/tma_layout.hpp"
#include "compiler/analysis/masks.hpp"

namespace ricci::cuda::relay {

// As in relay_rows.cuh and relay_lines.cuh.
inline constexpr std::int64_t result_run = 8;
inline constexpr std::int64_t turn_length = 32;

enum class Engine : std::uint8_t { mma, wgmma };

struct Schedule {
  Engine engine = Engine::mma;
  std::int64_t warps = 4;      ///< That multiply.
  std::int64_t row_tiles = 1;  ///< Of 16 rows, for each of them.
  std::int64_t step_size = 64;
  std::int64_t tile_n = turn_length;
  std::int64_t stages = 2;
  bool overlaps = false;
  std::int64_t splits = 1;
  std::int64_t resident = 1;  ///< Blocks on a multiprocessor.

  std::int64_t tile_m() const { return 16 * row_tiles * warps; }
  std::int64_t consumers() const { return warps / 4; }
  std::int64_t run() const { return engine == Engine::mma ? turn_length / 4 : 2; }
};

/// A factor's part of a block's work, as it lies in shared memory.
struct SharedTile {
  Factor factor{};
  Axes lines{};
  Axes places{};
  std::int64_t line_count = 0;
  std::int64_t length = 0;
  bool is_scored = false;
  std::int64_t start = 0;  ///< Among the held tiles, or in a stage.
};

/// How a schedule cuts up a relay. A tensor that is both scored and weighted has one tile.
struct Tiling {
  Tiling(const Relay& relay, const Schedule& schedule);

  std::vector<SharedTile> held{};  ///< One for each score.
  std::vector<SharedTile> streamed{};
  std::vector<std::size_t> rights{};  ///< For each score, its place among those.
  std::vector<std::size_t> lasts{};   ///< For each weighting.
  std::int64_t held_bytes = 0;
  std::int64_t stage_bytes = 0;
  std::int64_t shared_bytes = 0;

  std::int64_t down = 1;  ///< Tiles of rows.
  std::int64_t steps = 1;
  bool pairs_tiles = false;
  std::int64_t tiles = 1;  ///< In all, before any split.
  std::int64_t items = 1;  ///< The same, with a pair as one.
};

/// On wgmma, for each thread.
std::int64_t consumer_registers(const Schedule& schedule);

/// Nothing if a tile is not a box that TMA can take with its places side by side.
std::optional<TmaLayout> tma_layout_of(const Relay& relay, const SharedTile& tile);

/// What the masks say of one step of a tile of rows.
ir::TileTests step_tests(const Relay& relay, const Schedule& schedule);

/// The vectors in which bodies run along a group of axes.
VectorShape vector_along(const Axes& group, const PerAxis& extents, std::int64_t run);

/// Every schedule that fits the registers and shared memory. Its parts take at most `scratch_limit` bytes.
std::vector<Schedule> schedules_for(const Relay& relay, Engine engine, const Target& target,
                                    std::int64_t scratch_limit);

/// The size of all totals of one part of a split sweep.
std::int64_t part_bytes(const Relay& relay);

}  // namespace ricci::cuda::relay
