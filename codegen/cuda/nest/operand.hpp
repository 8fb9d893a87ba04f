#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "codegen/cuda/nest/walk.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cuda {

/// A tensor as one load or store sees it.
struct Operand {
  std::size_t buffer = 0;
  DType type = DType::f32;
  std::int64_t alignment = 16;
  std::int64_t start = 0;  ///< The offset of the point (0, ..., 0).
  PerAxis strides{};
  Axes order{};      ///< The axes that it varies on, fastest first.
  double bytes = 0;  ///< In the elements that it reaches.

  ir::Access access{};       ///< Where `start` and `strides` are only typical, this has what they are.
  std::int64_t widest = 16;  ///< The most elements of one access that dynamic extents and strides are sure to allow.

  std::int64_t element_bytes() const { return static_cast<std::int64_t>(ricci::size_of(type)); }
};

/// A number that divides the extent in every run: a static one itself, and otherwise at most half of a typical one. So
/// a walk in steps of it keeps its digit for a dynamic axis.
std::int64_t quantum_of(const ir::Extent& extent);

Operand make_operand(const ir::Kernel& kernel, const ir::Access& access);

/// Whether two operands differ only in where they start, as those of a stencil do.
bool are_shifted(const Operand& a, const Operand& b);

/// `axes` in the operand's memory order, and after them those that it does not vary on.
Axes ordered_as(const Operand& operand, const Axes& axes);

/// The most elements, up to `most`, that one instruction can move along `axis`, wherever a multiple of that many
/// starts.
std::int64_t access_width(const Operand& operand, const PerAxis& extents, ir::AxisId axis, std::int64_t most = 16);

/// The points that a thread works on together.
struct VectorShape {
  std::optional<ir::AxisId> axis{};
  std::int64_t width = 1;
};

inline Walk items_of(VectorShape vector) { return vector.width > 1 ? Walk{{*vector.axis, vector.width}} : Walk{}; }

/// How a thread's vector lies in an operand: see device/operand.cuh.
struct VectorAccess {
  std::int64_t width = 1;
  ir::Size step = 1;
};

VectorAccess access_of(const Operand& operand, const PerAxis& extents, VectorShape vector);

}  // namespace ricci::cuda
