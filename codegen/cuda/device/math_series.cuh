// What the functions that Ricci works out by itself are built from.
#pragma once

#include "math_basic.cuh"

namespace ricci::math {

/// The one of two constants that is meant for T.
template <class T>
RICCI_DEVICE constexpr T for_type(f64 for_f32, f64 for_f64) {
  return static_cast<T>(is_same<T, f32> ? for_f32 : for_f64);
}

/// Adding this rounds a small number to an integer, which then stands in the sum's lowest bits.
template <class T>
constexpr T rounder = for_type<T>(0x1.8p23, 0x1.8p52);

constexpr f64 ln_2 = 0.6931471805599453;
constexpr f64 log2_e = 1.4426950408889634;
constexpr f64 half_pi = 1.5707963267948966;

/// The coefficients start with the constant one.
template <class T, class... Rest>
RICCI_DEVICE T polynomial(T x, f64 first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return static_cast<T>(first);
  } else {
    return fma(polynomial(x, rest...), x, static_cast<T>(first));
  }
}

template <int N>
constexpr f64 factorial = N * factorial<N - 1>;
template <>
inline constexpr f64 factorial<0> = 1;

/// 1/First! + x/(First + Step)! + x^2/(First + 2 Step)! and so on, as far as Last!.
template <int First, int Last, int Step, class T>
RICCI_DEVICE T taylor_series(T x) {
  constexpr auto coefficient = static_cast<T>(1 / factorial<First>);
  if constexpr (First == Last) {
    return coefficient;
  } else {
    return fma(taylor_series<First + Step, Last, Step>(x), x, coefficient);
  }
}

}  // namespace ricci::math
