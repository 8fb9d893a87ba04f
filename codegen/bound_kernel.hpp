#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::codegen {

/// A kernel, and where each of its buffers lies. The routines that prepare or finish a family's work are made by
/// editing one.
struct BoundKernel {
  ir::Kernel kernel{};
  std::vector<Argument> arguments{};
};

BoundKernel with_own_buffers(ir::Kernel kernel);

/// The product of some extents, dynamic or not.
ir::Size exact_volume(std::span<const ir::AxisId> axes, const ir::Kernel& kernel);

/// Adds a buffer at this offset in scratch memory, and returns the access that is dense in `order`.
ir::Access add_scratch(BoundKernel& bound, DType type, std::span<const ir::AxisId> order, std::int64_t offset);

/// Adds a load, and returns the value that it reads.
ir::Scalar add_load(ir::Kernel& kernel, ir::Access access);

/// Adds an axis that nothing varies along yet.
ir::AxisId add_axis(ir::Kernel& kernel, std::int64_t extent);

/// The canonical kernel that does the same work, without the reductions, loads, buffers and axes that no store needs.
BoundKernel canonical(const BoundKernel& bound);

}  // namespace ricci::codegen
