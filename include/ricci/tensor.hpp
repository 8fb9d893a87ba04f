#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "ricci/device.hpp"
#include "ricci/dtype.hpp"
#include "ricci/spec.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// A handle to typed, strided memory on one device. Copies of a handle share the elements.
///
/// The factories below allocate row-major memory in order on `stream`; it is freed, in order too, with the last handle.
/// `ricci::view` makes a tensor that borrows the caller's memory.
class Tensor {
 public:
  /// A tensor with no elements, to assign another to: an `f32[0]` on the CPU.
  Tensor();

  /// A tensor whose elements are not set.
  static Tensor empty(DType dtype, Integers shape, Device device = Device::cpu(), Stream stream = {});

  static Tensor zeros(DType dtype, Integers shape, Device device = Device::cpu(), Stream stream = {});

  /// Standard normal values (each part, if complex), integers from 0 to 9, or fair bools.
  /// A seed gives the same values on every device. Without one, each call takes the next of a fixed sequence of seeds.
  static Tensor random(DType dtype, Integers shape, Device device = Device::cpu(),
                       std::optional<std::uint64_t> seed = {}, Stream stream = {});

  template <Element T>
  static Tensor empty(Integers shape, Device device = Device::cpu(), Stream stream = {}) {
    return empty(dtype_of<T>, std::move(shape), device, stream);
  }

  template <Element T>
  static Tensor zeros(Integers shape, Device device = Device::cpu(), Stream stream = {}) {
    return zeros(dtype_of<T>, std::move(shape), device, stream);
  }

  template <Element T>
  static Tensor random(Integers shape, Device device = Device::cpu(), std::optional<std::uint64_t> seed = {},
                       Stream stream = {}) {
    return random(dtype_of<T>, std::move(shape), device, seed, stream);
  }

  /// A copy of `values`, which are in row-major order.
  template <Element T>
  static Tensor from_values(const std::vector<T>& values, Integers shape, Device device = Device::cpu(),
                            Stream stream = {}) {
    Tensor host = for_values(dtype_of<T>, std::move(shape), values.size());
    std::copy(values.begin(), values.end(), static_cast<T*>(host.mutable_data()));
    return device == Device::cpu() ? host : host.to(device, stream);
  }

  DType dtype() const noexcept;
  const Shape& shape() const noexcept;
  const Strides& strides() const noexcept;
  Device device() const noexcept;
  std::size_t rank() const noexcept;

  /// The number of elements.
  std::int64_t size() const noexcept;

  /// False for a view of const memory.
  bool writable() const noexcept;

  /// The type, shape, strides and alignment (at most 16 bytes).
  const Spec& spec() const noexcept;

  /// The address of element (0, ..., 0) on the tensor's device.
  const void* data() const noexcept;

  /// The same address, for writing. Throws if the tensor is read-only.
  void* mutable_data() const;

  /// A view of the same memory, starting `offset` elements from this tensor's first. It may not leave that memory.
  Tensor as_strided(Integers shape, Integers strides, std::int64_t offset = 0) const;

  /// A view of the positions from `start` on an axis, up to but not including `stop`. With a negative step they fall,
  /// and `stop` may be -1. No position counts from the end.
  Tensor slice(std::size_t axis, std::int64_t start, std::int64_t stop, std::int64_t step = 1) const;

  /// A view of one position on an axis, without that axis.
  Tensor select(std::size_t axis, std::int64_t position) const;

  /// A view whose axis `i` is this tensor's `axes[i]`.
  Tensor permute(Integers axes) const;

  /// A view of the elements, taken in row-major order, in another shape. One extent may be -1, for what is left. Throws
  /// if the strides allow no such view, since it never copies.
  Tensor reshape(Integers shape) const;

  /// A row-major copy on `device`.
  Tensor to(Device device, Stream stream = {}) const;

  /// The elements in row-major order. Waits for the work on the device; `T` must be the tensor's type.
  template <Element T>
  std::vector<T> to_vector() const {
    const Tensor host = read(dtype_of<T>);
    const T* first = static_cast<const T*>(host.data());
    return std::vector<T>(first, first + host.size());
  }

  /// The only element.
  template <Element T>
  T item() const {
    return *static_cast<const T*>(read_one(dtype_of<T>).data());
  }

  struct State;
  explicit Tensor(std::shared_ptr<const State> state) noexcept : state_(std::move(state)) {}
  const State& state() const noexcept { return *state_; }

 private:
  static Tensor for_values(DType dtype, Shape shape, std::size_t count);

  /// The elements in row-major order on the host.
  Tensor read(DType expected) const;
  Tensor read_one(DType expected) const;

  std::shared_ptr<const State> state_;
};

/// A tensor that borrows `data`, the address of its element (0, ..., 0). Empty strides mean row-major. The tensor and
/// its views keep `owner` alive.
Tensor view(void* data, DType dtype, Integers shape, Integers strides = {}, Device device = Device::cpu(),
            std::shared_ptr<void> owner = {});

/// The same, read-only.
Tensor view(const void* data, DType dtype, Integers shape, Integers strides = {}, Device device = Device::cpu(),
            std::shared_ptr<void> owner = {});

template <Element T>
Tensor view(T* data, Integers shape, Integers strides = {}, Device device = Device::cpu()) {
  return view(data, dtype_of<T>, std::move(shape), std::move(strides), device);
}

template <Element T>
Tensor view(T* data, Integers shape, Device device) {
  return view(data, std::move(shape), {}, device);
}

/// Copies between tensors of one shape, with any strides, on any devices, casting to the destination's type.
/// They may overlap. A copy from one device to another is complete on return.
void copy(const Tensor& source, const Tensor& destination, Stream stream = {});

/// Prints the elements as nested lists, leaving out the middle of long axes.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace ricci
#pragma GCC visibility pop
