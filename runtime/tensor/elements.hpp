#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "ricci/dtype.hpp"

namespace ricci::runtime {

template <class T>
concept NarrowFloat = ir::is_narrow_float(dtype_of<T>);

template <class T>
concept Complex = std::is_same_v<T, std::complex<typename T::value_type>>;

template <class... Types, class Visitor>
void visit_among(DType dtype, const Visitor& visitor) {
  const bool found = ((dtype == dtype_of<Types> && (visitor(Types{}), true)) || ...);
  ensure(found, "every element type has a C++ type");
}

/// Calls `visitor` with a zero of the C++ type that stores `dtype`.
template <class Visitor>
void visit_element(DType dtype, const Visitor& visitor) {
  visit_among<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
              std::uint64_t, Float8E4M3, Float8E5M2, Float16, BFloat16, float, double, std::complex<float>,
              std::complex<double>>(dtype, visitor);
}

}  // namespace ricci::runtime
