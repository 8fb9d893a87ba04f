#include "codegen/cuda/reuse.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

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

}  // namespace

std::optional<Mirror> find_mirror(const Nest& nest, const PerAxis& box, const Target& target) {
  if (!nest.parameters.empty()) return {};
  for (const Operand& input : nest.inputs) {
    for (const Operand& earlier : inputs_before(nest, input)) {
      if (earlier.buffer != input.buffer) continue;
      Axes axes = among(nest.parallel, earlier.order);
      std::erase_if(axes, [&](ir::AxisId axis) { return earlier.strides[axis] == input.strides[axis]; });
      if (axes.size() != 2) continue;
      const Mirror mirror{axes[0], axes[1]};
      const bool is_square = nest.extents[axes[0]] == nest.extents[axes[1]] && box[axes[0]] == box[axes[1]];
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

}  // namespace ricci::cuda
