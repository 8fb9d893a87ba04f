#include <fmt/core.h>

#include <algorithm>

#include "codegen/cuda/cost.hpp"
#include "codegen/cuda/family.hpp"
#include "codegen/cuda/streaming.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace {

/// As in device/map.cuh.
constexpr std::int64_t sum_unrolling = 8;

struct MapSchedule {
  VectorShape vector;
  std::int64_t rounds;
};

codegen::Implementation implement(const Nest& nest, const MapSchedule& schedule, const Target& target) {
  const Walk outputs = walk_over(nest.parallel, nest.extents, schedule.vector.width);
  const Walk sum = walk_over(nest.summed, nest.extents);
  const std::int64_t block_vectors = streaming_threads * schedule.rounds;
  const std::int64_t blocks = divide_up(size_of(outputs), block_vectors);

  Source source(nest, "map");
  describe_streaming(source, nest, schedule.vector);
  source.problem().number("rounds", schedule.rounds).walk("Outputs", outputs).walk("Sum", sum);

  const PerAxis point(nest.extents.size(), 1);
  const StreamingWork work{.vector = schedule.vector,
                           .warp_box = covering(point, outputs, warp_size),
                           .block_box = covering(covering(point, outputs, block_vectors), sum, sum_unrolling),
                           .blocks = blocks,
                           .vectors_each = schedule.rounds * size_of(sum),
                           .in_flight = schedule.rounds * std::min(size_of(sum), sum_unrolling)};
  const std::string text = fmt::format("vectors of {}, {} for each thread", schedule.vector.width, schedule.rounds);
  return {.routines = {source.routine("map", text, {.blocks = blocks, .threads = streaming_threads}, 1)},
          .predicted_seconds = streaming_seconds(nest, work, target)};
}

}  // namespace

Offer offer_map(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const std::int64_t terms = volume(nest.summed, nest.extents);
  Offer offer;
  for (VectorShape vector = widest_vector(nest, nest.parallel); vector.width > 0; vector.width /= 2) {
    for (std::int64_t rounds = 1; rounds == 1 || (rounds * terms <= 8 && rounds * vector.width <= 16); rounds *= 2) {
      offer.implementations.push_back(implement(nest, {vector, rounds}, settings.target));
    }
  }
  return offer;
}

}  // namespace ricci::cuda
