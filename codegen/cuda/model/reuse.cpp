#include "codegen/cuda/model/reuse.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>

#include "codegen/cuda/model/cost.hpp"

namespace ricci::cuda {
namespace {

/// Whether the blocks that run at one time cover the whole of an axis of an input.
bool is_near(const Nest& nest, const Operand& input, ir::AxisId axis, const Target& target) {
  const std::int64_t span = std::abs(input.strides[axis]) * nest.extents[axis] * input.element_bytes();
  return static_cast<double>(span) < target.cache_bytes / 16;
}

std::span<const Operand> inputs_before(const Nest& nest, const Operand& input) { return {nest.inputs.data(), &input}; }

bool exchange(const Operand& a, const Operand& b, Mirror mirror) {
  return a.buffer == b.buffer && a.strides[mirror.faster] == b.strides[mirror.slower] &&
         a.strides[mirror.slower] == b.strides[mirror.faster];
}

Walk digits_on(Walk walk, const Axes& axes) {
  std::erase_if(walk, [&](const Along& digit) { return !contains(axes, digit.axis); });
  return walk;
}

}  // namespace

std::optional<Mirror> find_mirror(const Nest& nest, const PerAxis& tile, const Target& target) {
  if (!nest.parameters.empty()) return {};
  for (const Operand& input : nest.inputs) {
    for (const Operand& earlier : inputs_before(nest, input)) {
      if (earlier.buffer != input.buffer) continue;
      Axes axes = among(nest.parallel, earlier.order);
      std::erase_if(axes, [&](ir::AxisId axis) { return earlier.strides[axis] == input.strides[axis]; });
      if (axes.size() != 2) continue;
      const Mirror mirror{axes[0], axes[1]};
      const bool is_square = nest.extents[axes[0]] == nest.extents[axes[1]] && tile[axes[0]] == tile[axes[1]];
      const bool is_far = !is_near(nest, input, axes[0], target) || !is_near(nest, input, axes[1], target);
      if (is_square && is_far && exchange(input, earlier, mirror)) return mirror;
    }
  }
  return {};
}

bool is_cached(const Nest& nest, const Operand& input, std::optional<Mirror> mirror, const Target& target) {
  return std::ranges::any_of(inputs_before(nest, input), [&](const Operand& earlier) {
    if (earlier.buffer != input.buffer || earlier.start != input.start || earlier.bytes != input.bytes) return false;
    return std::ranges::all_of(input.order, [&](ir::AxisId axis) {
      const bool is_mirrored =
          mirror && (axis == mirror->faster || axis == mirror->slower) && exchange(input, earlier, *mirror);
      return earlier.strides[axis] == input.strides[axis] || is_mirrored ||
             (contains(nest.parallel, axis) && is_near(nest, input, axis, target));
    });
  });
}

std::vector<std::size_t> uncached_inputs(const Nest& nest, const Body& body, const Axes& axes) {
  std::vector<std::size_t> loads = body.inputs;
  std::erase_if(loads,
                [&](std::size_t load) { return volume(without(axes, nest.loads[load].order), nest.extents) > 4; });
  return loads;
}

bool stays_cached(const Factor& factor, const Product& product, const PerAxis& extents, const Target& target) {
  const std::int64_t entries = volume(among(product.batch, factor.operand.order), extents);
  return factor.operand.bytes / real(entries) < target.cache_bytes / 4;
}

std::optional<RasterOrder> find_raster_order(const Nest& nest, const Product& product, const Walk& tiles,
                                             const PerAxis& tile, std::int64_t together, const Target& target) {
  // The fastest digit stays first, since it lengthens the runs in memory.
  if (tiles.empty() || contains(product.batch, tiles.front().axis)) return {};
  const Product sides = contains(product.m, tiles.front().axis) ? product : transposed(product);
  RasterOrder order{digits_on(tiles, sides.m), digits_on(tiles, sides.n), digits_on(tiles, sides.batch)};
  const bool keeps_left = stays_cached(sides.left, sides, nest.extents, target);
  if (order.across.empty() || (keeps_left && stays_cached(sides.right, sides, nest.extents, target))) return {};

  // The tiles that are under way together read least if they read as much of one factor as of the other.
  const double shape = real(volume(sides.n, tile) * sides.right.operand.element_bytes()) /
                       real(volume(sides.m, tile) * sides.left.operand.element_bytes());
  order.height = keeps_left ? size_of(order.down) : std::llround(std::ceil(std::sqrt(real(together) * shape)));
  return order;
}

}  // namespace ricci::cuda
