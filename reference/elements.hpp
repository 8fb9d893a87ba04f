// Elements of any type as wide numbers, and the way to and from memory.
#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "ricci/dtype.hpp"
#include "ricci/spec.hpp"

namespace ricci::reference {

/// Holds a value of any element type exactly, 64-bit integers included.
using Wide = std::complex<long double>;

/// A tensor in host memory.
struct Operand {
  Spec spec{};
  const void* data = nullptr;  ///< Element (0, ..., 0).
};

/// The elements of a tensor, in row-major order.
std::vector<Wide> read(const Operand& tensor);

/// Converts `values`, given in row-major order, to the spec's type, and stores them around element (0, ..., 0).
void write(const Spec& spec, void* data, std::span<const Wide> values);

/// A value of type `from` as a cast to `to` leaves it: wrapped, saturated or rounded.
Wide convert(Wide value, DType from, DType to);

/// The element that lies `offset` elements from `data`.
Wide load(DType type, const void* data, std::int64_t offset);

/// A whole number modulo 2^64.
std::uint64_t to_bits(long double whole);

/// The value of an integer type that has the low bits of `bits`.
long double from_bits(std::uint64_t bits, DType type);

/// Calls `visit` at each position of `shape`, in row-major order, with the position on each axis.
template <class Visit>
void for_each_position(const Shape& shape, const Visit& visit) {
  for (const std::int64_t extent : shape) {
    if (extent == 0) return;
  }
  Shape position(shape.size());
  for (bool more = true; more;) {
    visit(position);
    std::size_t axis = shape.size();
    while (axis > 0 && ++position[axis - 1] == shape[axis - 1]) position[--axis] = 0;
    more = axis > 0;
  }
}

}  // namespace ricci::reference
