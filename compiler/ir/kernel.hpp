#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/index.hpp"
#include "compiler/ir/numerics.hpp"
#include "compiler/ir/scalar.hpp"
#include "ricci/dtype.hpp"

namespace ricci::ir {

/// One argument of a kernel, which takes 8 bytes of its record.
struct Buffer {
  enum class Kind : std::uint8_t {
    memory,  ///< A pointer. No element that the kernel writes through it is reached through another buffer.

    /// A pointer that the kernel reads through, and that may equal that of a buffer which it writes. Only plain loads
    /// outside every reduction read it, each at the very element that its position stores. So a position must do all
    /// its loads before any of its stores, and must not run twice. The written buffer has this kind too.
    in_place,

    value,  ///< No pointer, but an i64 or an f64 itself. It is read by a plain load at offset 0.
    fault,  ///< A pointer to the u32 that `require` writes. No access names it, and a kernel has at most one.
  };

  DType type = DType::f32;
  std::size_t alignment = 16;  ///< Of the pointer, in bytes; at most 16. A complex type's may be that of one part.
  Kind kind = Kind::memory;

  bool operator==(const Buffer&) const = default;
};

/// The element at `offset`, counted in elements from a buffer's pointer. The offset may be negative.
struct Access {
  std::size_t buffer = 0;
  Affine offset{};

  // The parts of the offset that are dynamic. For each, `offset` has a typical value; a stride's is never 0, 1 or -1.
  std::map<AxisId, Size> dynamic_strides{};
  std::optional<Size> dynamic_start{};

  Size stride(AxisId axis) const;
  bool operator==(const Access&) const = default;
};

Access make_access(std::size_t buffer, std::span<const Size> strides, const Size& start = 0);

/// "n0*i + k - 1", given the name of each axis, and what stands before that of a parameter.
std::string offset_text(const Access& access, std::span<const std::string> axis_names, std::string_view prefix = "");

/// Combines `body` over every position on `axes`, in any order. Like a NumPy reduction that keeps its dimensions, the
/// result is the same all along those axes, and varies along the others that its body does. So a later reduction or a
/// store may run over them again: a softmax has one axis for its maximum, its sum and its result.
struct Reduce {
  std::vector<AxisId> axes{};
  Function combiner = Function::add;
  Scalar body{};
  Numerics numerics{};

  /// Whether the order changes the result, as it does in a sum or a product of floats.
  bool rounds() const;

  bool operator==(const Reduce&) const = default;
};

/// Writes `value`, which has the buffer's type, at each position on the axes that `access` varies along. The value
/// varies along no others. Different positions write different elements.
struct Store {
  Access access{};
  Scalar value{};

  bool operator==(const Store&) const = default;
};

/// One fused unit of work: its stores, and the reductions that they read.
///
/// Elementwise work has no reduction. A contraction has one, and stores a function of its result. A reduction that
/// reads another is nested in it if that one varies along the axes which it reduces, and otherwise just follows it.
struct Kernel {
  std::vector<Extent> axes{};
  std::vector<Buffer> buffers{};
  std::vector<Access> loads{};
  std::vector<Reduce> reductions{};
  std::vector<Store> stores{};
  /// The parameters that are *folds*. A fold takes the place of a stride on an axis that stands for several: its value
  /// says where the launch lists their extents and strides, as compiler/shape_free/fold.hpp lays down. Only a
  /// shape-free kernel has any, and each is by itself the stride of one access on one axis.
  std::set<std::size_t> folds{};

  bool is_fold(const Size& stride) const { return !stride.is_static() && folds.contains(parameter_in(stride)); }

  bool operator==(const Kernel&) const = default;
};

/// The axes that an access, or the value of an expression, varies along, in rising order.
std::vector<AxisId> varying_axes(const Access& access);
std::vector<AxisId> varying_axes(const Kernel& kernel, const Scalar& scalar);

/// The expression that reads a reduction.
Scalar result_of(const Kernel& kernel, std::size_t reduction);

/// Has all that reads a reduction's result read another value.
void replace_total(Kernel& kernel, const Scalar& total, const Scalar& value);

/// The axes that some store varies along, in rising order.
std::vector<AxisId> parallel_axes(const Kernel& kernel);

/// The folds that accesses have on an axis.
std::set<std::size_t> folds_on(const Kernel& kernel, AxisId axis);

/// The parameters that its extents and offsets depend on.
std::set<std::size_t> parameters_of(const Kernel& kernel);

/// "in0", "in1", "out0": buffers that are only read and buffers that are written are numbered apart.
std::string buffer_name(const Kernel& kernel, std::size_t buffer);

/// The same work with static axes of extent 1 dropped, and axes merged wherever every access and position
/// allows. Parallel axes come first, by falling stride of the first store, and then the reduced ones. Buffers keep
/// their numbers. A reduction that is left with no axis gives way to its body.
Kernel canonicalize(Kernel kernel);

/// The same, and each axis's name goes with it. Merged axes have theirs joined, from the outer one: "i,j".
Kernel canonicalize(Kernel kernel, std::vector<std::string>& axis_names);

/// Throws an internal error unless the kernel is well formed. No static extent may be 0.
void verify(const Kernel& kernel);

/// The kernel in a few lines, with nothing in them that the user typed. The last line has no line end.
std::string to_string(const Kernel& kernel);

/// The bytes in the elements that one access reaches.
double bytes_touched(const Kernel& kernel, const Access& access);

/// The bytes moved if each element that is read or written moves once, and no displaced load meets an element twice.
double bytes_moved(const Kernel& kernel);

}  // namespace ricci::ir
