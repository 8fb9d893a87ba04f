#include "codegen/cuda/operand.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace ricci::cuda {

Operand make_operand(const ir::Kernel& kernel, const ir::Access& access) {
  const ir::Buffer& buffer = kernel.buffers[access.buffer];
  Operand operand{.buffer = access.buffer,
                  .type = buffer.type,
                  .alignment = static_cast<std::int64_t>(buffer.alignment),
                  .start = access.offset.constant,
                  .strides = access.offset.coefficients,
                  .order = varying_axes(access),
                  .bytes = bytes_touched(kernel, access)};
  std::ranges::stable_sort(operand.order, {}, [&](ir::AxisId axis) { return std::abs(operand.strides[axis]); });
  return operand;
}

bool are_shifted(const Operand& a, const Operand& b) { return a.buffer == b.buffer && a.strides == b.strides; }

Axes ordered_as(const Operand& operand, const Axes& axes) {
  Axes ordered;
  std::ranges::copy_if(operand.order, std::back_inserter(ordered), [&](auto axis) { return contains(axes, axis); });
  std::ranges::copy_if(axes, std::back_inserter(ordered), [&](auto axis) { return operand.strides[axis] == 0; });
  return ordered;
}

std::int64_t access_width(const Operand& operand, const PerAxis& extents, ir::AxisId axis, std::int64_t most) {
  if (operand.strides[axis] != 1) return 1;
  const auto allows = [&](std::int64_t width) {
    const auto stays_aligned = [&](ir::AxisId other) { return other == axis || operand.strides[other] % width == 0; };
    return width <= most && width * operand.element_bytes() <= operand.alignment && extents[axis] % width == 0 &&
           operand.start % width == 0 && std::ranges::all_of(operand.order, stays_aligned);
  };
  std::int64_t width = 1;
  while (allows(2 * width)) width *= 2;
  return width;
}

VectorAccess access_of(const Operand& operand, const PerAxis& extents, VectorShape vector) {
  if (!vector.axis) return {};
  return {access_width(operand, extents, *vector.axis, vector.width), operand.strides[*vector.axis]};
}

}  // namespace ricci::cuda
