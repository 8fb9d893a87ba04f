#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compiler/ir/index.hpp"
#include "compiler/ir/scalar.hpp"
#include "ricci/dtype.hpp"

namespace ricci::ir {

/// Memory that a kernel is given a pointer into. No buffer that a kernel writes overlaps another of its buffers.
struct Buffer {
  DType type = DType::f32;
  std::size_t alignment = 16;  ///< Of the pointer, in bytes; at most 16. A complex type's may be that of one part.

  bool operator==(const Buffer&) const = default;
};

/// The element at `offset`, counted in elements from a buffer's pointer. The offset may be negative.
struct Access {
  std::size_t buffer = 0;
  Affine offset{};

  bool operator==(const Access&) const = default;
};

/// Combines `body` over every position on `axes`, in any order.
struct Stage {
  std::vector<AxisId> axes{};
  Function combiner = Function::add;
  Scalar body{};

  bool operator==(const Stage&) const = default;
};

/// Writes `value`, which has the buffer's type. Different positions write different elements.
struct Store {
  Access access{};
  Scalar value{};

  bool operator==(const Store&) const = default;
};

/// One fused unit of work: at each position on the axes that no stage reduces, run the stages and then the stores.
///
/// Elementwise work has no stage. A contraction has one, and stores a cast of its result.
struct Kernel {
  std::vector<Extent> axes{};
  std::vector<Buffer> buffers{};
  std::vector<Access> loads{};
  std::vector<Stage> stages{};
  std::vector<Store> stores{};

  bool operator==(const Kernel&) const = default;
};

/// The axes that no stage reduces, in rising order.
std::vector<AxisId> parallel_axes(const Kernel& kernel);

/// "in0", "in1", "out0": buffers that are only read and buffers that are written are numbered apart.
std::string buffer_name(const Kernel& kernel, std::size_t buffer);

/// The same work with static axes of extent 1 dropped, and static axes merged wherever every access allows. Parallel
/// axes come first, by falling stride of the first store, and then the reduced ones. Buffers keep their numbers.
/// A stage that is left with no axis gives way to its body.
Kernel canonicalize(Kernel kernel);

/// Throws an internal error unless the kernel is well formed. No static extent may be 0.
void verify(const Kernel& kernel);

/// The kernel in a few lines, with nothing in them that the user typed. The last line has no line end.
std::string to_string(const Kernel& kernel);

/// The arithmetic of the kernel; a real multiply-add counts as two.
double flops(const Kernel& kernel);

/// The bytes in the elements that one access reaches.
double bytes_touched(const Kernel& kernel, const Access& access);

/// The bytes moved if each access touches each of its elements once.
double bytes_moved(const Kernel& kernel);

}  // namespace ricci::ir
