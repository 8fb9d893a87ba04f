// Tensors that borrow the elements of other libraries' containers. Each is known by its members, so Ricci includes none
// of those libraries. A view is read-only if the container's elements are const.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <utility>

#include "ricci/tensor.hpp"

namespace ricci {
namespace detail {

template <class Pointer>
concept ElementPointer = std::is_pointer_v<Pointer> && Element<std::remove_pointer_t<Pointer>>;

template <class T>
concept Mdspan = requires(T& span) {
  { span.data_handle() } -> std::convertible_to<const void*>;
  span.rank();
  span.extent(0);
  span.stride(0);
};

template <class T>
concept EigenMatrix = requires(T& matrix) {
  { matrix.data() } -> ElementPointer;
  matrix.rowStride();
  matrix.colStride();
};

template <class T>
concept EigenTensor = requires(T& tensor) {
  { tensor.data() } -> ElementPointer;
  tensor.dimensions();
  tensor.Layout;
};

template <class T>
concept ThrustVector = requires(T& vector) {
  { vector.data().get() } -> ElementPointer;
  vector.size();
};

/// The iterators of Thrust's host vector wrap pointers, but do not say that they are contiguous.
template <class T>
concept Contiguous = std::ranges::contiguous_range<T> || requires(T& vector) {
  { vector.begin().base() } -> std::same_as<decltype(vector.data()) const&>;
};

template <class T>
concept HostRange = Contiguous<T> && !ThrustVector<T> && !EigenMatrix<T> && std::ranges::borrowed_range<T> &&
                    Element<std::ranges::range_value_t<T>> && !std::is_array_v<std::remove_reference_t<T>>;

// NOLINTBEGIN(modernize-avoid-c-arrays): they are what is viewed.
/// The element type and the extents of `T[m][n]`, `std::array<std::array<T, n>, m>` and the like.
template <class T>
struct Nesting {
  using Scalar = T;
  static void add_extents(Shape& /*shape*/) {}
};

template <class T, std::size_t Extent>
struct Nesting<T[Extent]> : Nesting<T> {
  static void add_extents(Shape& shape) {
    shape.push_back(Extent);
    Nesting<T>::add_extents(shape);
  }
};

template <class T, std::size_t Extent>
struct Nesting<std::array<T, Extent>> : Nesting<T[Extent]> {
  static_assert(sizeof(std::array<T, Extent>) == sizeof(T[Extent]));
};

// NOLINTEND(modernize-avoid-c-arrays)

template <class T>
concept NestedRange = std::ranges::contiguous_range<T> && std::ranges::borrowed_range<T> && !HostRange<T> &&
                      !EigenMatrix<T> && Element<typename Nesting<std::ranges::range_value_t<T>>::Scalar>;

}  // namespace detail

/// A `std::vector`, `std::array`, `std::span` or other contiguous range, as one axis.
template <detail::HostRange Range>
Tensor view(Range&& range, Device device = Device::cpu()) {
  return view(std::ranges::data(range), {std::ranges::ssize(range)}, device);
}

/// A built-in array, or a contiguous range of arrays of either kind, with an axis for each level.
template <detail::NestedRange Range>
Tensor view(Range&& range, Device device = Device::cpu()) {
  using Nesting = detail::Nesting<std::ranges::range_value_t<Range>>;
  Shape shape = {std::ranges::ssize(range)};
  Nesting::add_extents(shape);
  return view(std::ranges::data(range), dtype_of<typename Nesting::Scalar>, std::move(shape), {}, device);
}

/// A Thrust device vector, as one axis. Like Thrust, it assumes the current device.
template <detail::ThrustVector Vector>
Tensor view(Vector& vector, Device device = Device::best()) {
  return view(vector.data().get(), {static_cast<std::int64_t>(vector.size())}, device);
}

/// Either of those with a shape. Empty strides mean row-major. It may not reach past the container's elements.
template <class Container>
  requires detail::HostRange<Container> || detail::ThrustVector<Container>
Tensor view(Container&& container, Integers shape, Integers strides = {}) {
  return view(std::forward<Container>(container)).as_strided(std::move(shape), std::move(strides));
}

/// Anything with the members of a strided `std::mdspan`.
template <detail::Mdspan Span>
Tensor view(const Span& span, Device device = Device::cpu()) {
  Shape shape;
  Strides strides;
  for (std::size_t axis = 0; axis != span.rank(); ++axis) {
    shape.push_back(static_cast<std::int64_t>(span.extent(axis)));
    strides.push_back(static_cast<std::int64_t>(span.stride(axis)));
  }
  return view(span.data_handle(), std::move(shape), std::move(strides), device);
}

/// An Eigen matrix or array, or a map, block or transpose of one. A type that is always a vector gives one axis.
template <detail::EigenMatrix Matrix>
Tensor view(Matrix&& matrix, Device device = Device::cpu()) {
  static_assert(
      std::is_lvalue_reference_v<Matrix> || !requires { matrix.conservativeResize(0, 0); },
      "a view of a temporary matrix would dangle");
  constexpr bool is_vector = std::remove_reference_t<Matrix>::IsVectorAtCompileTime != 0;
  if (is_vector) return view(matrix.data(), {matrix.size()}, {matrix.innerStride()}, device);
  return view(matrix.data(), {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()}, device);
}

/// An Eigen tensor, or a map of one.
template <detail::EigenTensor Source>
Tensor view(Source&& source, Device device = Device::cpu()) {
  using Plain = std::remove_cvref_t<Source>;
  static_assert(
      std::is_lvalue_reference_v<Source> || requires { typename Plain::PointerType; },
      "a view of a temporary tensor would dangle");
  Shape shape(Plain::NumIndices);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = source.dimension(axis);
  constexpr int column_major = 0;
  Strides strides = static_cast<int>(Plain::Layout) == column_major ? column_major_strides(shape) : Strides();
  return view(source.data(), std::move(shape), std::move(strides), device);
}

}  // namespace ricci
