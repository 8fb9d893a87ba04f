#include "codegen/cuda/families/chain/schedule.hpp"

#include <algorithm>
#include <utility>

#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::chain {
namespace {

/// As many threads as leave each of them 128 registers.
constexpr std::int64_t most_resident_threads = 512;

Axes spanned(Axes axes, const PerAxis& block_tile) {
  std::erase_if(axes, [&](ir::AxisId axis) { return block_tile[axis] == 1; });
  return axes;
}

PerAxis strides_of(const Layout& layout, const PerAxis& block_tile) {
  PerAxis strides(block_tile.size());
  std::int64_t size = 1;
  for (const ir::AxisId axis : layout.order) {
    strides[axis] = axis == layout.order.front() ? 1 : size + layout.padding[axis];
    size = strides[axis] * block_tile[axis];
  }
  return strides;
}

/// The bytes of each shared tile, with room for what the tiles that overhang the block tile read.
std::vector<std::int64_t> sizes_of(const Chain& chain, const Schedule& schedule, const std::vector<PerAxis>& strides) {
  std::vector<std::int64_t> sizes(chain.shared_tiles.size());
  for (std::size_t link = 0; link < chain.links.size(); ++link) {
    const auto make_room = [&](std::size_t shared_tile) {
      std::int64_t elements = 1;
      for (const ir::AxisId axis : schedule.layouts[shared_tile].order) {
        elements +=
            strides[shared_tile][axis] * (round_up(schedule.block_tile[axis], schedule.tilings[link].tile[axis]) - 1);
      }
      sizes[shared_tile] =
          std::max(sizes[shared_tile], round_up(elements * chain.shared_tiles[shared_tile].element_bytes(), 16));
    };
    std::ranges::for_each(chain.links[link].factors, make_room);
    make_room(chain.links[link].result);
  }
  return sizes;
}

}  // namespace

Schedule plain_schedule(const Chain& chain, std::int64_t threads, const PerAxis& block_tile,
                        std::vector<PerAxis> tiles) {
  Schedule schedule{threads, block_tile};
  for (const SharedTile& shared_tile : chain.shared_tiles) {
    schedule.layouts.push_back({spanned(shared_tile.axes, block_tile), PerAxis(block_tile.size())});
  }
  for (std::size_t link = 0; link < tiles.size(); ++link) {
    schedule.tilings.push_back({std::move(tiles[link]), schedule.layouts[chain.links[link].result].order});
  }
  return schedule;
}

Walk tiles_of(const Chain& chain, const PerAxis& block_tile) {
  return walk_over_tiles(chain.tiled, chain.nest->extents, block_tile);
}

Walk steps_of(const Chain& chain, const PerAxis& block_tile) {
  return walk_over_tiles(chain.stepped, chain.nest->extents, block_tile);
}

Pace pace_of(const Chain& chain, const PerAxis& block_tile, const SharedTile& input) {
  Pace pace = Pace::start;
  for (const ir::AxisId axis : input.axes) {
    if (block_tile[axis] == chain.nest->extents[axis]) continue;
    pace = std::max(pace, contains(chain.stepped, axis) ? Pace::step : Pace::tile);
  }
  return pace;
}

Placement place_shared_tiles(const Chain& chain, const Schedule& schedule) {
  Placement placement;
  for (const Layout& layout : schedule.layouts) placement.strides.push_back(strides_of(layout, schedule.block_tile));
  const std::vector<std::int64_t> sizes = sizes_of(chain, schedule, placement.strides);

  // An input may be arriving at any time, and sums that take several steps are kept from one to the next.
  const bool takes_steps = !steps_of(chain, schedule.block_tile).empty();
  const auto is_lasting = [&](std::size_t shared_tile) {
    return chain.shared_tiles[shared_tile].input != nullptr ||
           (takes_steps && shared_tile == chain.links.back().result);
  };
  for (std::size_t shared_tile = 0; shared_tile < sizes.size(); ++shared_tile) {
    std::vector<std::pair<std::int64_t, std::int64_t>> taken;
    for (std::size_t other = 0; other < shared_tile; ++other) {
      if (is_lasting(shared_tile) || is_lasting(other) ||
          chain.shared_tiles[other].last_reader >= chain.shared_tiles[shared_tile].writer) {
        taken.emplace_back(placement.starts[other], placement.starts[other] + sizes[other]);
      }
    }
    std::ranges::sort(taken);
    std::int64_t start = 0;
    for (const auto& [first, end] : taken) {
      if (start + sizes[shared_tile] > first) start = std::max(start, end);
    }
    placement.starts.push_back(start);
    placement.bytes = std::max(placement.bytes, start + sizes[shared_tile]);
  }
  return placement;
}

std::int64_t resident_blocks(const Schedule& schedule, const Placement& placement, const Target& target) {
  return std::min(blocks_by_shared_memory(placement.bytes, target), most_resident_threads / schedule.threads);
}

std::int64_t registers_of(const SharedTile& shared_tile, const PerAxis& tile) {
  return volume(shared_tile.axes, tile) * divide_up(shared_tile.element_bytes(), 4);
}

}  // namespace ricci::cuda::chain
