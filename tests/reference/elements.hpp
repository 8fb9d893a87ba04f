#pragma once

#include <cstdint>

#include "tests/reference/reference.hpp"

namespace ricci::reference {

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
