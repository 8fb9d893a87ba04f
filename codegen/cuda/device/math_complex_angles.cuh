// The complex circular and hyperbolic functions and their inverses, with the conventions of math_complex.cuh.
#pragma once

#include "math_complex.cuh"

namespace ricci::math {

template <class T>
RICCI_DEVICE Complex<T> times_i(Complex<T> z) {
  return {-z.imag, z.real};
}

template <class T>
RICCI_DEVICE Complex<T> over_i(Complex<T> z) {
  return {z.imag, -z.real};
}

/// {cosh(x) cos(y), sinh(x) sin(y)} for z = x + iy, or with `Odd` {sinh(x) cos(y), cosh(x) sin(y)}.
template <bool Odd, class T>
RICCI_OUT_OF_LINE Complex<T> hyperbolic(Complex<T> z) {
  const auto [x, y] = z;
  const Complex<T> point = cis(y);
  if (x == 0 && !is_finite(y)) return Odd ? Complex<T>{x, point.imag} : Complex<T>{point.real, 0};
  if (is_infinite(x) && !is_finite(y)) return {infinity(), point.imag};
  if (abs(x) <= exp_limit<T>) {
    const T odd = sinh(x);
    const T even = cosh(x);
    return {(Odd ? odd : even) * point.real, (Odd ? even : odd) * point.imag};
  }
  // Both functions are now exp(|x|) / 2 in size.
  const T even = exp_of_limit<T> / 2;
  const T odd = copysign(even, x);
  const Complex<T> start{(Odd ? odd : even) * point.real, (Odd ? even : odd) * point.imag};
  const T rest = abs(x) - exp_limit<T>;
  return {times_exp(start.real, rest), y == 0 ? start.imag : times_exp(start.imag, rest)};
}

template <class T>
RICCI_DEVICE Complex<T> sinh(Complex<T> z) {
  return hyperbolic<true>(z);
}

template <class T>
RICCI_DEVICE Complex<T> cosh(Complex<T> z) {
  return hyperbolic<false>(z);
}

/// (sinh(x) cosh(x) + i sin(y) cos(y)) / (sinh(x)^2 + cos(y)^2), in which nothing cancels.
template <class T>
RICCI_OUT_OF_LINE Complex<T> tanh(Complex<T> z) {
  const auto [x, y] = z;
  const auto [cosine, sine] = cis(y);
  if (is_infinite(x) && !is_finite(y)) return {sign(x), 0};
  if (abs(x) > for_type<T>(10, 20) && is_finite(y)) return {sign(x), 4 * sine * cosine * exp(-2 * abs(x))};
  const T odd = sinh(x);
  const T even = sqrt(fma(odd, odd, T{1}));  // The error of `odd` then cancels for a large x.
  const T norm = fma(odd, odd, cosine * cosine);
  return {x == 0 ? x : odd * even / norm, y == 0 ? y : sine * cosine / norm};
}

template <class T>
RICCI_DEVICE Complex<T> sin(Complex<T> z) {
  return over_i(sinh(times_i(z)));
}

template <class T>
RICCI_DEVICE Complex<T> cos(Complex<T> z) {
  return cosh(times_i(z));
}

template <class T>
RICCI_DEVICE Complex<T> tan(Complex<T> z) {
  return over_i(tanh(times_i(z)));
}

/// Whether 1 is lost beside z, which it is if either part is infinite.
template <class T>
RICCI_DEVICE bool is_huge(Complex<T> z) {
  constexpr T limit = for_type<T>(0x1p28, 0x1p58);
  return abs(z.real) > limit || abs(z.imag) > limit;
}

/// asin(z), or with `Cosine` acos(z). Kahan's formulas, from the roots of 1 - z and 1 + z, have no sum that cancels.
template <bool Cosine, class T>
RICCI_OUT_OF_LINE Complex<T> inverse_circular(Complex<T> z) {
  const auto [x, y] = z;
  const T side = Cosine ? -y : y;
  if (is_huge(z)) {
    return {Cosine ? atan2(abs(y), x) : atan2(x, abs(y)), copysign(log_abs(z) + static_cast<T>(ln_2), side)};
  }
  if (x == 0 && is_nan(y)) return {Cosine ? static_cast<T>(half_pi) : x, y};
  const Complex<T> below = sqrt(Complex<T>{1 - x, -y});
  const Complex<T> above = sqrt(Complex<T>{1 + x, y});
  const T angle = Cosine ? 2 * atan2(below.real, above.real) : atan2(x, multiply(below, above).real);
  return {angle, copysign(asinh(multiply(conj(below), above).imag), side)};
}

template <class T>
RICCI_DEVICE Complex<T> asin(Complex<T> z) {
  return inverse_circular<false>(z);
}

template <class T>
RICCI_DEVICE Complex<T> acos(Complex<T> z) {
  return inverse_circular<true>(z);
}

template <class T>
RICCI_DEVICE Complex<T> asinh(Complex<T> z) {
  return over_i(asin(times_i(z)));
}

template <class T>
RICCI_DEVICE Complex<T> acosh(Complex<T> z) {
  const Complex<T> angle = acos(z);
  return {abs(angle.imag), copysign(angle.real, z.imag)};
}

template <class T>
RICCI_OUT_OF_LINE Complex<T> atanh(Complex<T> z) {
  const T x = abs(z.real);
  const T y = z.imag;
  if (is_infinite(z)) return {copysign(T{0}, z.real), is_nan(y) ? y : copysign(static_cast<T>(half_pi), y)};
  if (is_nan(x) || is_nan(y)) return {x == 0 ? z.real : not_a_number(), not_a_number()};
  if (is_huge(z)) return {copysign(rcp(z).real, z.real), copysign(static_cast<T>(half_pi), y)};
  // At the branch point, y^2 may underflow.
  const bool is_at_pole = x == 1 && abs(y) < for_type<T>(0x1p-28, 0x1p-58);
  const T real_part =
      is_at_pole ? (static_cast<T>(ln_2) - log(abs(y))) / 2 : log1p(4 * x / abs2(Complex<T>{1 - x, y})) / 4;
  return {copysign(real_part, z.real), atan2(2 * y, fma(-y, y, (1 - x) * (1 + x))) / 2};
}

template <class T>
RICCI_DEVICE Complex<T> atan(Complex<T> z) {
  return over_i(atanh(times_i(z)));
}

}  // namespace ricci::math
