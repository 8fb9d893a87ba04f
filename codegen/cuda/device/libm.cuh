// The functions of C's maths library, each under one name for f32 and f64.
#pragma once

#include "scalar.cuh"

#define RICCI_IMPORT(name)                        \
  template <class T, class... Rest>               \
  RICCI_DEVICE auto name(T first, Rest... rest) { \
    if constexpr (is_same<T, f32>) {              \
      return RICCI_LIBM(name##f)(first, rest...); \
    } else {                                      \
      return RICCI_LIBM(name)(first, rest...);    \
    }                                             \
  }

namespace ricci::libm {

// clang-format off
RICCI_IMPORT(copysign) RICCI_IMPORT(ilogb) RICCI_IMPORT(ldexp)
RICCI_IMPORT(sqrt) RICCI_IMPORT(cbrt) RICCI_IMPORT(pow) RICCI_IMPORT(hypot)
RICCI_IMPORT(exp) RICCI_IMPORT(exp2) RICCI_IMPORT(expm1)
RICCI_IMPORT(log) RICCI_IMPORT(log2) RICCI_IMPORT(log10) RICCI_IMPORT(log1p)
RICCI_IMPORT(sin) RICCI_IMPORT(cos) RICCI_IMPORT(tan)
RICCI_IMPORT(asin) RICCI_IMPORT(acos) RICCI_IMPORT(atan) RICCI_IMPORT(atan2)
RICCI_IMPORT(sinh) RICCI_IMPORT(cosh) RICCI_IMPORT(tanh)
RICCI_IMPORT(asinh) RICCI_IMPORT(acosh) RICCI_IMPORT(atanh)
RICCI_IMPORT(ceil) RICCI_IMPORT(floor) RICCI_IMPORT(trunc) RICCI_IMPORT(round) RICCI_IMPORT(rint)
RICCI_IMPORT(fmod) RICCI_IMPORT(remainder) RICCI_IMPORT(erf) RICCI_IMPORT(erfc)
// clang-format on

}  // namespace ricci::libm
