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

/// How an image lies in shared memory.
struct Layout {
  Axes order{};       ///< Fastest first, without the axes on which the box has one position.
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
  PerAxis box{};
  std::vector<Layout> layouts{};  ///< One for each image.
  std::vector<Tiling> tilings{};  ///< One for each link.
};

/// The schedule with dense images, whose axes, like those of the tilings, are in the images' own order.
Schedule plain_schedule(const Chain& chain, std::int64_t threads, const PerAxis& box, std::vector<PerAxis> tiles);

Walk tiles_of(const Chain& chain, const PerAxis& box);
Walk steps_of(const Chain& chain, const PerAxis& box);

/// How often an input's part of the box changes. It is the host's twin of `Move` in chain.cuh.
enum class Pace : std::uint8_t { start, tile, step };

Pace pace_of(const Chain& chain, const PerAxis& box, const Image& input);

/// Where the images lie in shared memory. Two results share bytes if no link needs both.
struct Placement {
  std::vector<PerAxis> strides{};
  std::vector<std::int64_t> starts{};  ///< In bytes.
  std::int64_t bytes = 0;
};

Placement place_images(const Chain& chain, const Schedule& schedule);

/// How many blocks fit on a multiprocessor; perhaps none.
std::int64_t resident_blocks(const Schedule& schedule, const Placement& placement, const Target& target);

/// The registers that a tile's part of an image takes.
std::int64_t registers_of(const Image& image, const PerAxis& tile);

}  // namespace ricci::cuda::chain
