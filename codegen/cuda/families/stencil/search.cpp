#include "codegen/cuda/families/stencil/search.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/model/streaming.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::stencil {
namespace {

constexpr std::int64_t longest_side = 16;

/// Sizes that cut the slide's axis about evenly, and at which some places are shared and none is unused.
std::set<std::int64_t> sizes_along(const Nest& nest, const Slide& slide, VectorShape vector) {
  const std::int64_t extent = nest.extents[slide.parallel];
  const std::int64_t width = slide.parallel == vector.axis ? vector.width : 1;
  std::set<std::int64_t> sizes;
  for (std::int64_t most = 2; most <= longest_side; most *= 2) {
    const std::int64_t size = round_up(divide_up(extent, divide_up(extent, most)), width);
    if (size > std::abs(slide.dilation)) sizes.insert(size);
  }
  return sizes;
}

/// A short window is taken whole.
std::set<std::int64_t> taps_along(const Nest& nest, const Slide& slide) {
  const std::int64_t extent = nest.extents[slide.summed];
  std::set<std::int64_t> choices = {slide.taps};
  for (std::int64_t most = 4; most <= longest_side && extent > longest_side; most *= 2) {
    if (const std::int64_t taps = even_taps(extent, most); taps > slide.stride) choices.insert(taps);
  }
  return choices;
}

/// The slides with every choice of sizes and taps.
std::vector<std::vector<Slide>> tiles_along(const Nest& nest, const std::vector<Slide>& slides, VectorShape vector) {
  std::vector<std::vector<Slide>> tiles = {{}};
  for (const Slide& slide : slides) {
    for (const std::vector<Slide>& faster : std::exchange(tiles, {})) {
      for (const std::int64_t size : sizes_along(nest, slide, vector)) {
        for (const std::int64_t taps : taps_along(nest, slide)) {
          Slide& chosen = tiles.emplace_back(faster).emplace_back(slide);
          chosen.size = size;
          chosen.taps = taps;
        }
      }
    }
  }
  return tiles;
}

/// The outputs' order, and the one in which a block has more lines, and so fewer rows that it shares with others.
std::set<Axes> orders_for(const Nest& nest, const std::vector<Slide>& slides) {
  const ir::AxisId lines = slides.back().parallel;
  if (lines == nest.parallel.front()) return {nest.parallel};
  Axes across = without(nest.parallel, {lines});
  across.insert(across.begin() + 1, lines);
  return {nest.parallel, across};
}

/// Those that fill the card once, at the numbers of threads that a multiprocessor may have registers for.
std::set<std::int64_t> splits_for(const Nest& nest, const Schedule& schedule, const Settings& settings) {
  const std::int64_t tiles = size_of(corners(nest, schedule));
  std::set<std::int64_t> choices;
  for (const std::int64_t resident : {384, 512, 768}) {
    choices.insert(feasible_splits(nest, resident * settings.target.multiprocessors / tiles,
                                   size_of(window_starts(nest, schedule)), settings.scratch_left()));
  }
  choices.erase(1);
  return choices;
}

/// Unrolls the sum if the code has room for that.
std::optional<Candidate> complete(const std::shared_ptr<const Parts>& parts, Schedule schedule, const Target& target) {
  for (const bool unrolls_sum : {true, false}) {
    schedule.unrolls_sum = unrolls_sum;
    if (unrolls_sum && schedule.splits > 1) continue;
    if (const std::optional<Estimate> found = estimate(*parts, schedule, target)) {
      return Candidate{parts, schedule, *found};
    }
  }
  return std::nullopt;
}

std::optional<Candidate> best_for(const std::shared_ptr<const Parts>& parts, VectorShape vector,
                                  const std::vector<Slide>& tile, const Settings& settings, bool splits_sum) {
  const Nest& nest = parts->nest;
  Schedule schedule{.vector = vector, .slides = tile};
  // Tiles at the edges overlap, and no position may run twice in place.
  if (std::ranges::count(nest.kernel().buffers, ir::Buffer::Kind::in_place, &ir::Buffer::kind) > 0 &&
      !overhung(nest.parallel, nest.quanta, thread_tile(nest, schedule)).empty()) {
    return std::nullopt;
  }
  std::optional<Candidate> best;
  for (const Axes& order : orders_for(nest, tile)) {
    schedule.order = order;
    for (const std::int64_t splits : splits_sum ? splits_for(nest, schedule, settings) : std::set<std::int64_t>{1}) {
      for (const int threads : {128, 256}) {
        schedule.splits = splits;
        schedule.threads = threads;
        std::optional<Candidate> found = complete(parts, schedule, settings.target);
        if (found && (!best || found->estimate.seconds < best->estimate.seconds)) best = std::move(found);
      }
    }
  }
  return best;
}

}  // namespace

std::vector<Candidate> search(const Nest& nest, const std::vector<Slide>& slides, const Settings& settings,
                              bool splits_sum) {
  std::vector<Candidate> candidates;
  for (std::size_t subset = 1; subset < std::size_t{1} << slides.size(); ++subset) {
    std::vector<Slide> chosen;
    for (std::size_t i = 0; i < slides.size(); ++i) {
      if ((subset >> i) % 2 == 1) chosen.push_back(slides[i]);
    }
    for (VectorShape vector = widest_vector(nest, nest.parallel); vector.width > 0; vector.width /= 2) {
      const auto parts = std::make_shared<const Parts>(take_parts(nest, chosen, vector));
      if (parts->sliding.empty()) break;
      for (const std::vector<Slide>& tile : tiles_along(nest, chosen, vector)) {
        if (auto candidate = best_for(parts, vector, tile, settings, splits_sum)) {
          candidates.push_back(std::move(*candidate));
        }
      }
    }
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) { return candidate.estimate.seconds; });
  return candidates;
}

}  // namespace ricci::cuda::stencil
