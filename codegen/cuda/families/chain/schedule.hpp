// What is chosen for a chain, and the walks and addresses that follow from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/cuda/families/chain/links.hpp"
#include "codegen/cuda/model/target.hpp"

namespace ricci::cuda::chain {

/// A thread has 128 registers. These many are for a link's sums and factors, and the rest for addresses.
inline constexpr std::int64_t most_tile_registers = 88;

/// How a tile lies in shared memory.
struct Layout {
  Axes order{};       ///< Fastest first, without the axes on which the block tile has one position.
  PerAxis padding{};  ///< Elements that are added to each axis's stride.
};

/// How a link's results are dealt out to threads.
struct Tiling {
  PerAxis tile{};  ///< Each thread's share.
  Axes order{};    ///< In which the tiles are numbered.

  /// Neighbouring lanes first take two tiles along this axis, if their number on it is even.
  std::optional<ir::AxisId> paired{};
};

struct Schedule {
  std::int64_t threads = 0;
  PerAxis block_tile{};
  std::vector<Layout> layouts{};  ///< One for each shared tile.
  std::vector<Tiling> tilings{};  ///< One for each link.
};

/// The schedule with dense shared tiles, whose axes, like those of the tilings, are in the shared tiles' own order.
Schedule plain_schedule(const Chain& chain, std::int64_t threads, const PerAxis& block_tile,
                        std::vector<PerAxis> tiles);

Walk tiles_of(const Chain& chain, const PerAxis& block_tile);
Walk steps_of(const Chain& chain, const PerAxis& block_tile);

/// How often an input's part of the block tile changes. It is the host's twin of `Move` in chain.cuh.
enum class Pace : std::uint8_t { start, tile, step };

Pace pace_of(const Chain& chain, const PerAxis& block_tile, const SharedTile& input);

/// Where the shared tiles lie in shared memory. Two results share bytes if no link needs both.
struct Placement {
  std::vector<PerAxis> strides{};
  std::vector<std::int64_t> starts{};  ///< In bytes.
  std::int64_t bytes = 0;
};

Placement place_shared_tiles(const Chain& chain, const Schedule& schedule);

/// How many blocks fit on a multiprocessor; perhaps none.
std::int64_t resident_blocks(const Schedule& schedule, const Placement& placement, const Target& target);

/// The registers that a tile's part of a shared tile takes.
std::int64_t registers_of(const SharedTile& shared_tile, const PerAxis& tile);

}  // namespace ricci::cuda::chain
