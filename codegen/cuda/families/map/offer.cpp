#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/model/streaming.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace {

constexpr std::int64_t sum_unrolling = 8;

/// The terms of the largest window of a convolution that is unrolled whole.
constexpr std::int64_t most_window_terms = 81;

/// That a thread works out at once.
constexpr std::int64_t most_elements = 16;

struct MapSchedule {
  VectorShape vector;
  std::int64_t rounds = 1;
  Walk tile{};
};

codegen::Implementation implement(const Nest& nest, const MapSchedule& schedule, const Target& target) {
  const PerAxis point(nest.extents.size(), 1);
  PerAxis thread_tile = covering(point, schedule.tile, size_of(schedule.tile));
  if (schedule.vector.axis) thread_tile[*schedule.vector.axis] = schedule.vector.width;
  const Walk tiles = walk_over_tiles(nest.parallel, nest.extents, thread_tile);
  const Walk sum = walk_over(nest.summed, nest.extents);
  const std::int64_t block_tiles = streaming_threads * schedule.rounds;
  const std::int64_t blocks = divide_up(size_of(tiles), block_tiles);

  const std::int64_t unrolling = schedule.tile.empty() ? sum_unrolling : size_of(sum);

  Source source(nest, "map");
  if (!nest.sums.empty()) source.term(schedule.vector);
  source.epilogue(schedule.vector);
  source.problem().number("threads", streaming_threads).number("rounds", schedule.rounds);
  source.walk("Sum", sum);
  source.walk("Tiles", tiles)
      .clamp("inside", overhung(nest.parallel, nest.quanta, thread_tile), nest.kernel().axes, thread_tile)
      .walk("Tile", schedule.tile)
      .number("unrolling", unrolling);

  const std::int64_t vectors = schedule.rounds * size_of(schedule.tile);
  const StreamingWork work{
      .vector = schedule.vector,
      .summed = nest.summed,
      .tile = schedule.tile,
      .warp_tile = covering(point, walk_over(nest.parallel, nest.extents, schedule.vector.width), warp_size),
      .block_tile = covering(covering(thread_tile, tiles, block_tiles), sum, unrolling),
      .blocks = blocks,
      .vectors_each = vectors * size_of(sum),
      .in_flight = vectors * std::min(size_of(sum), unrolling)};
  const std::string text = fmt::format("vectors of {}, {}{} for each thread", schedule.vector.width,
                                       schedule.tile.empty() ? "" : "a tile of ", vectors);
  const codegen::Geometry geometry{
      .blocks = blocks, .threads = streaming_threads, .grid = grid_of(nest, tiles, block_tiles)};
  return {.routines = {source.routine("map", text, geometry, 1)},
          .predicted_seconds = streaming_seconds(nest, work, target)};
}

/// Whether neighbours along an axis read some of the same elements, as they do in a stencil or a convolution.
bool neighbours_overlap(const Nest& nest, ir::AxisId axis) {
  const Operand& input = largest_input(nest);
  const auto slides = [&](ir::AxisId summed) {
    const std::int64_t step = input.strides[summed];
    return step != 0 && input.strides[axis] % step == 0 && std::abs(input.strides[axis] / step) < nest.extents[summed];
  };
  return input.strides[axis] != 0 && (std::ranges::any_of(nest.summed, slides) ||
                                      shifted_copies(nest, input, {{axis, 2}}) < shifted_copies(nest, input, {}));
}

/// Tiles on up to two of the slower axes along which neighbours overlap. Tiles may overlap too, so a kernel that works
/// in place has none.
std::vector<Walk> stencil_tiles(const Nest& nest) {
  const bool is_in_place = std::ranges::count(nest.kernel().buffers, ir::Buffer::Kind::in_place, &ir::Buffer::kind) > 0;
  if (is_in_place || nest.inputs.empty() || volume(nest.summed, nest.extents) > most_window_terms) return {};
  if (nest.is_dynamic(nest.summed)) return {};
  std::vector<Walk> tiles = {{}};
  int axes = 0;
  for (const ir::AxisId axis : nest.parallel) {
    if (axis == nest.parallel.front() || axes == 2 || nest.is_dynamic(axis) || !neighbours_overlap(nest, axis)) {
      continue;
    }
    ++axes;
    for (const Walk& tile : std::vector(tiles)) {
      for (std::int64_t size = 2; size <= std::min<std::int64_t>(nest.extents[axis], 8); size *= 2) {
        tiles.emplace_back(tile).push_back({axis, size});
      }
    }
  }
  return {tiles.begin() + 1, tiles.end()};
}

Offer offer_map(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const std::int64_t terms = volume(nest.summed, nest.extents);
  const std::vector<Walk> tiles = stencil_tiles(nest);
  const std::int64_t most = std::min({most_elements, most_copies(nest.term), most_copies(nest.epilogue)});
  Offer offer;
  for (VectorShape vector = widest_vector(nest, nest.parallel); vector.width > 0; vector.width /= 2) {
    if (vector.width > most) continue;
    for (std::int64_t rounds = 1; rounds == 1 || (rounds * terms <= 8 && rounds * vector.width <= most); rounds *= 2) {
      offer.implementations.push_back(implement(nest, {vector, rounds}, settings.target));
    }
    for (const Walk& tile : tiles) {
      const std::int64_t elements = size_of(tile) * vector.width;
      if (elements > most || 2 * elements * terms > most_copies(nest.term)) continue;
      offer.implementations.push_back(implement(nest, {vector, 1, tile}, settings.target));
    }
  }
  return offer;
}

}  // namespace

const Scheduler map_scheduler = {.offer = offer_map, .takes_parameters = true};

}  // namespace ricci::cuda
