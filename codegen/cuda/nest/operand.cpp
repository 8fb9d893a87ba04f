#include "codegen/cuda/nest/operand.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <numeric>

namespace ricci::cuda {

std::int64_t quantum_of(const ir::Extent& extent) {
  std::int64_t quantum = divisor_of(extent);
  while (!extent.is_static() && 2 * quantum > extent.value && quantum > 1) quantum = quantum % 2 == 0 ? quantum / 2 : 1;
  return quantum;
}

Operand make_operand(const ir::Kernel& kernel, const ir::Access& access) {
  const ir::Buffer& buffer = kernel.buffers[access.buffer];
  Operand operand{.buffer = access.buffer,
                  .type = buffer.type,
                  .alignment = static_cast<std::int64_t>(buffer.alignment),
                  .start = access.offset.constant,
                  .strides = access.offset.coefficients,
                  .order = varying_axes(access),
                  .bytes = bytes_touched(kernel, access),
                  .access = access};
  std::ranges::stable_sort(operand.order, {}, [&](ir::AxisId axis) { return std::abs(operand.strides[axis]); });
  for (const ir::AxisId axis : operand.order) {
    const ir::Size stride = access.stride(axis);
    const ir::Extent& extent = kernel.axes[axis];
    if (!stride.is_static()) operand.widest = std::gcd(operand.widest, divisor_of(stride));
    if (stride == 1 && !extent.is_static()) operand.widest = std::gcd(operand.widest, quantum_of(extent));
  }
  if (access.dynamic_start) operand.widest = std::gcd(operand.widest, divisor_of(*access.dynamic_start));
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
    return width <= std::min(most, operand.widest) && width * operand.element_bytes() <= operand.alignment &&
           extents[axis] % width == 0 && operand.start % width == 0 &&
           std::ranges::all_of(operand.order, stays_aligned);
  };
  std::int64_t width = 1;
  while (allows(2 * width)) width *= 2;
  return width;
}

VectorAccess access_of(const Operand& operand, const PerAxis& extents, VectorShape vector) {
  if (!vector.axis) return {};
  return {access_width(operand, extents, *vector.axis, vector.width), operand.access.stride(*vector.axis)};
}

}  // namespace ricci::cuda
