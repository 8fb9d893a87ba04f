#include "codegen/cuda/families/chain/schedule.hpp"

#include <algorithm>
#include <utility>

#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::chain {
namespace {

/// As many threads as leave each of them 128 registers.
constexpr std::int64_t most_resident_threads = 512;

Axes spanned(Axes axes, const PerAxis& box) {
  std::erase_if(axes, [&](ir::AxisId axis) { return box[axis] == 1; });
  return axes;
}

PerAxis strides_of(const Layout& layout, const PerAxis& box) {
  PerAxis strides(box.size());
  std::int64_t size = 1;
  for (const ir::AxisId axis : layout.order) {
    strides[axis] = axis == layout.order.front() ? 1 : size + layout.padding[axis];
    size = strides[axis] * box[axis];
  }
  return strides;
}

/// The bytes of each image, with room for what the tiles that overhang the box read.
std::vector<std::int64_t> sizes_of(const Chain& chain, const Schedule& schedule, const std::vector<PerAxis>& strides) {
  std::vector<std::int64_t> sizes(chain.images.size());
  for (std::size_t link = 0; link < chain.links.size(); ++link) {
    const auto make_room = [&](std::size_t image) {
      std::int64_t elements = 1;
      for (const ir::AxisId axis : schedule.layouts[image].order) {
        elements += strides[image][axis] * (round_up(schedule.box[axis], schedule.tilings[link].tile[axis]) - 1);
      }
      sizes[image] = std::max(sizes[image], round_up(elements * chain.images[image].element_bytes(), 16));
    };
    std::ranges::for_each(chain.links[link].factors, make_room);
    make_room(chain.links[link].result);
  }
  return sizes;
}

}  // namespace

Schedule plain_schedule(const Chain& chain, std::int64_t threads, const PerAxis& box, std::vector<PerAxis> tiles) {
  Schedule schedule{threads, box};
  for (const Image& image : chain.images) schedule.layouts.push_back({spanned(image.axes, box), PerAxis(box.size())});
  for (std::size_t link = 0; link < tiles.size(); ++link) {
    schedule.tilings.push_back({std::move(tiles[link]), schedule.layouts[chain.links[link].result].order});
  }
  return schedule;
}

Walk tiles_of(const Chain& chain, const PerAxis& box) { return walk_over_boxes(chain.tiled, chain.nest->extents, box); }

Walk steps_of(const Chain& chain, const PerAxis& box) {
  return walk_over_boxes(chain.stepped, chain.nest->extents, box);
}

Pace pace_of(const Chain& chain, const PerAxis& box, const Image& input) {
  Pace pace = Pace::start;
  for (const ir::AxisId axis : input.axes) {
    if (box[axis] == chain.nest->extents[axis]) continue;
    pace = std::max(pace, contains(chain.stepped, axis) ? Pace::step : Pace::tile);
  }
  return pace;
}

Placement place_images(const Chain& chain, const Schedule& schedule) {
  Placement placement;
  for (const Layout& layout : schedule.layouts) placement.strides.push_back(strides_of(layout, schedule.box));
  const std::vector<std::int64_t> sizes = sizes_of(chain, schedule, placement.strides);

  // An input may be arriving at any time, and sums that take several steps are kept from one to the next.
  const bool takes_steps = !steps_of(chain, schedule.box).empty();
  const auto is_lasting = [&](std::size_t image) {
    return chain.images[image].input != nullptr || (takes_steps && image == chain.links.back().result);
  };
  for (std::size_t image = 0; image < sizes.size(); ++image) {
    std::vector<std::pair<std::int64_t, std::int64_t>> taken;
    for (std::size_t other = 0; other < image; ++other) {
      if (is_lasting(image) || is_lasting(other) || chain.images[other].last_reader >= chain.images[image].writer) {
        taken.emplace_back(placement.starts[other], placement.starts[other] + sizes[other]);
      }
    }
    std::ranges::sort(taken);
    std::int64_t start = 0;
    for (const auto& [first, end] : taken) {
      if (start + sizes[image] > first) start = std::max(start, end);
    }
    placement.starts.push_back(start);
    placement.bytes = std::max(placement.bytes, start + sizes[image]);
  }
  return placement;
}

std::int64_t resident_blocks(const Schedule& schedule, const Placement& placement, const Target& target) {
  return std::min(blocks_by_shared_memory(placement.bytes, target), most_resident_threads / schedule.threads);
}

std::int64_t registers_of(const Image& image, const PerAxis& tile) {
  return volume(image.axes, tile) * divide_up(image.element_bytes(), 4);
}

}  // namespace ricci::cuda::chain
