#include <fmt/core.h>

#include <algorithm>

#include "codegen/cuda/cost.hpp"
#include "codegen/cuda/family.hpp"
#include "codegen/cuda/source.hpp"
#include "codegen/cuda/streaming.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace {

/// As in device/map.cuh.
constexpr std::int64_t sum_unrolling = 8;

/// That a thread works out at once.
constexpr std::int64_t most_elements = 16;

struct MapSchedule {
  VectorShape vector;
  std::int64_t rounds = 1;
  Walk tile{};
};

codegen::Implementation implement(const Nest& nest, const MapSchedule& schedule, const Target& target) {
  const PerAxis point(nest.extents.size(), 1);
  PerAxis tile_box = covering(point, schedule.tile, size_of(schedule.tile));
  if (schedule.vector.axis) tile_box[*schedule.vector.axis] = schedule.vector.width;
  const Walk tiles = walk_over_boxes(nest.parallel, nest.extents, tile_box);
  const Walk sum = walk_over(nest.summed, nest.extents);
  const std::int64_t block_tiles = streaming_threads * schedule.rounds;
  const std::int64_t blocks = divide_up(size_of(tiles), block_tiles);

  Source source(nest, "map");
  if (!nest.sums.empty()) source.combiner(source.body("Term", nest.term, schedule.vector), nest.sums);
  source.finish("Finish", nest.finish, schedule.vector, nest.outputs);
  source.problem()
      .number("threads", streaming_threads)
      .number("rounds", schedule.rounds)
      .walk("Tiles", tiles)
      .clamp("inside", overhung(nest.parallel, nest.extents, tile_box), last_corner(nest.extents, tile_box))
      .walk("Tile", schedule.tile)
      .walk("Sum", sum);

  const std::int64_t vectors = schedule.rounds * size_of(schedule.tile);
  const StreamingWork work{
      .vector = schedule.vector,
      .tile = schedule.tile,
      .warp_box = covering(point, walk_over(nest.parallel, nest.extents, schedule.vector.width), warp_size),
      .block_box = covering(covering(tile_box, tiles, block_tiles), sum, sum_unrolling),
      .blocks = blocks,
      .vectors_each = vectors * size_of(sum),
      .in_flight = vectors * std::min(size_of(sum), sum_unrolling)};
  const std::string text = fmt::format("vectors of {}, {}{} for each thread", schedule.vector.width,
                                       schedule.tile.empty() ? "" : "a tile of ", vectors);
  return {.routines = {source.routine("map", text, {.blocks = blocks, .threads = streaming_threads}, 1)},
          .predicted_seconds = streaming_seconds(nest, work, target)};
}

/// Tiles on up to two of the slower axes, along which the loads of a stencil meet. Tiles may overlap, so a kernel that
/// works in place has none.
std::vector<Walk> stencil_tiles(const Nest& nest) {
  if (!nest.sums.empty() ||
      std::ranges::count(nest.kernel().buffers, ir::Buffer::Kind::in_place, &ir::Buffer::kind) > 0) {
    return {};
  }
  const Operand& input = largest_input(nest);
  std::vector<Walk> tiles = {{}};
  int axes = 0;
  for (const ir::AxisId axis : nest.parallel) {
    if (nest.inputs.empty() || axis == nest.parallel.front() || axes == 2) continue;
    if (shifted_copies(nest, input, {{axis, 2}}) >= shifted_copies(nest, input, {})) continue;
    ++axes;
    for (const Walk& tile : std::vector(tiles)) {
      for (std::int64_t size = 2; size <= std::min<std::int64_t>(nest.extents[axis], 4); size *= 2) {
        tiles.emplace_back(tile).push_back({axis, size});
      }
    }
  }
  return {tiles.begin() + 1, tiles.end()};
}

}  // namespace

Offer offer_map(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const std::int64_t terms = volume(nest.summed, nest.extents);
  const std::vector<Walk> tiles = stencil_tiles(nest);
  Offer offer;
  for (VectorShape vector = widest_vector(nest, nest.parallel); vector.width > 0; vector.width /= 2) {
    for (std::int64_t rounds = 1; rounds == 1 || (rounds * terms <= 8 && rounds * vector.width <= most_elements);
         rounds *= 2) {
      offer.implementations.push_back(implement(nest, {vector, rounds}, settings.target));
    }
    for (const Walk& tile : tiles) {
      if (size_of(tile) * vector.width > most_elements) continue;
      offer.implementations.push_back(implement(nest, {vector, 1, tile}, settings.target));
    }
  }
  return offer;
}

}  // namespace ricci::cuda
