// Complex division, roots, exponentials and logarithms. Infinities, NaNs, signed zeros and branch cuts follow C's
// Annex G. Nothing overflows or underflows before its result does.
#pragma once

#include "math_real.cuh"

namespace ricci::math {

/// The larger part's size, or NaN.
template <class T>
RICCI_DEVICE T magnitude(Complex<T> z) {
  return max(abs(z.real), abs(z.imag));
}

/// Whether products of two such numbers, and their rounding errors, are normal numbers.
template <class T>
RICCI_DEVICE bool is_moderate(Complex<T> z) {
  constexpr T limit = for_type<T>(0x1p48, 0x1p480);
  return magnitude(z) < limit && magnitude(z) > 1 / limit;
}

template <class T>
RICCI_DEVICE bool is_finite(T value) {
  return is_true(isfinite(value));
}

template <class T>
RICCI_DEVICE bool is_infinite(T value) {
  return is_true(isinf(value));
}

/// The binary exponent of a finite number.
template <class T>
RICCI_DEVICE int exponent_of(Complex<T> z) {
  return magnitude(z) == 0 ? 0 : libm::ilogb(magnitude(z));
}

template <class T>
RICCI_DEVICE Complex<T> ldexp(Complex<T> z, int exponent) {
  return {libm::ldexp(z.real, exponent), libm::ldexp(z.imag, exponent)};
}

template <class T>
RICCI_DEVICE Complex<T> scaled(Complex<T> z, T factor) {
  return {z.real * factor, z.imag * factor};
}

template <class T>
RICCI_DEVICE T abs(Complex<T> z) {
  return hypot(z.real, z.imag);
}

template <class T>
RICCI_DEVICE T arg(Complex<T> z) {
  return atan2(z.imag, z.real);
}

/// ab + cd, within 2 ulps however much of it cancels.
template <class T>
RICCI_DEVICE T sum_of_products(T a, T b, T c, T d) {
  const T rounded = ptx::rounded_product(c, d);
  return fma(a, b, rounded) - fma(-c, d, rounded);
}

template <class T>
RICCI_DEVICE Complex<T> moderate_quotient(Complex<T> a, Complex<T> b) {
  const T norm = sum_of_products(b.real, b.real, b.imag, b.imag);
  return {sum_of_products(a.real, b.real, a.imag, b.imag) / norm,
          sum_of_products(a.imag, b.real, -a.real, b.imag) / norm};
}

/// The direction of an infinite number.
template <class T>
RICCI_DEVICE Complex<T> direction(Complex<T> z) {
  return {copysign(cast<T>(isinf(z.real)), z.real), copysign(cast<T>(isinf(z.imag)), z.imag)};
}

template <class T>
RICCI_OUT_OF_LINE Complex<T> extreme_quotient(Complex<T> a, Complex<T> b) {
  const T infinite = infinity();
  if (magnitude(b) == 0) return scaled(a, copysign(infinite, b.real));
  if (is_infinite(a) && is_finite(b)) return scaled(multiply(direction(a), conj(b)), infinite);
  if (is_finite(a) && is_infinite(b)) return scaled(multiply(scaled(a, T{0.5}), conj(direction(b))), T{0});
  if (!is_finite(a) || !is_finite(b)) return {not_a_number(), not_a_number()};
  // The dividend goes near the top of the range, where its smaller part is the least likely to underflow.
  const int above = exponent_of(a) - (is_same<T, f32> ? 120 : 1016);
  const int below = exponent_of(b);
  return ldexp(moderate_quotient(ldexp(a, -above), ldexp(b, -below)), above - below);
}

template <class T>
RICCI_DEVICE Complex<T> divide(Complex<T> a, Complex<T> b) {
  const bool is_plain = is_moderate(b) && (is_moderate(a) || magnitude(a) == 0);
  return is_plain ? moderate_quotient(a, b) : extreme_quotient(a, b);
}

/// Whether a norm is that of a moderate number. One comparison of its upper bits tells.
template <class T>
RICCI_DEVICE bool is_moderate_norm(T norm) {
  constexpr u32 least = is_same<T, f32> ? (127U - 96) << 23 : (1023U - 960) << 20;
  constexpr u32 span = is_same<T, f32> ? 2U * 96 << 23 : 2U * 960 << 20;
  return static_cast<u32>(ptx::bits_of(norm) >> (8 * sizeof(T) - 32)) - least < span;
}

/// A moderate norm needs none of the care that a real reciprocal takes.
template <class T>
RICCI_DEVICE Complex<T> rcp(Complex<T> z) {
  const T norm = fma(z.real, z.real, z.imag * z.imag);
  const T rough = ptx::rough_reciprocal(norm);
  const T error = fma(-norm, rough, T{1});
  const T inverse = fma(rough, is_same<T, f32> ? error : fma(error, error, error), rough);
  return is_moderate_norm(norm) ? scaled(conj(z), inverse) : extreme_quotient(Complex<T>{1, 0}, z);
}

template <class T>
RICCI_DEVICE Complex<T> sign(Complex<T> z) {
  if (!is_moderate(z)) {
    if (magnitude(z) == 0) return {};
    if (is_infinite(z.real) && !is_infinite(z.imag)) return {sign(z.real), 0};
    if (is_infinite(z.imag) && !is_infinite(z.real)) return {0, sign(z.imag)};
    if (!is_finite(z)) return {not_a_number(), not_a_number()};
    z = ldexp(z, -exponent_of(z));
  }
  const T modulus = sqrt(abs2(z));
  return {z.real / modulus, z.imag / modulus};
}

template <class T>
RICCI_OUT_OF_LINE Complex<T> sqrt(Complex<T> z) {
  if (is_infinite(z.imag)) return {infinity(), z.imag};
  if (magnitude(z) == 0) return {0, z.imag};
  T larger = abs(z.real);
  if (!is_infinite(z.real)) {
    const int half_exponent = is_moderate(z) || !is_finite(z) ? 0 : exponent_of(z) / 2;
    const Complex<T> near = half_exponent == 0 ? z : ldexp(z, -2 * half_exponent);
    larger = sqrt((abs(near.real) + sqrt(abs2(near))) / 2);
    if (half_exponent != 0) larger = libm::ldexp(larger, half_exponent);
  }
  const T smaller = abs(z.imag) / (2 * larger);
  return z.real < 0 ? Complex<T>{smaller, copysign(larger, z.imag)} : Complex<T>{larger, copysign(smaller, z.imag)};
}

template <class T>
RICCI_DEVICE Complex<T> rsqrt(Complex<T> z) {
  return rcp(sqrt(z));
}

/// The largest whole number whose exp is finite, and that exp.
template <class T>
constexpr T exp_limit = for_type<T>(88, 709);
template <class T>
constexpr T exp_of_limit = for_type<T>(0x1.f1056ep126, 0x1.d422d2be5dc9bp1022);

/// factor * exp(x), for a factor that is not zero. It may be finite where exp(x) is not.
template <class T>
RICCI_DEVICE T times_exp(T factor, T x) {
  for (int step = 0; step < 2 && x > exp_limit<T>; ++step) {
    x -= exp_limit<T>;
    factor *= exp_of_limit<T>;
  }
  return factor * exp(x);
}

/// exp(z) for a real part that is huge or NaN, given the point on the unit circle.
template <class T>
RICCI_OUT_OF_LINE Complex<T> extreme_exp(Complex<T> z, Complex<T> point) {
  if (z.imag == 0) return {exp(z.real), z.imag};
  if (is_infinite(z.real) && !is_finite(z.imag)) return {relu(z.real), z.real > 0 ? point.imag : 0};
  return {times_exp(point.real, z.real), times_exp(point.imag, z.real)};
}

template <class T>
RICCI_DEVICE Complex<T> exp(Complex<T> z) {
  const Complex<T> point = cis(z.imag);
  return abs(z.real) <= exp_limit<T> ? scaled(point, exp(z.real)) : extreme_exp(z, point);
}

template <class T>
RICCI_DEVICE T log_abs(Complex<T> z) {
  const T larger = magnitude(z);
  const T smaller = min(abs(z.real), abs(z.imag));
  // Near the unit circle, the logarithm would magnify the rounding of |z|.
  if (larger > T{0.5} && larger < 2) return log1p(sum_of_products(larger - 1, larger + 1, smaller, smaller)) / 2;
  if (is_moderate(z)) return log(abs2(z)) / 2;
  if (!is_finite(z)) return abs(z);
  const int exponent = exponent_of(z);
  return fma(static_cast<T>(exponent), static_cast<T>(ln_2), log(abs2(ldexp(z, -exponent))) / 2);
}

template <class T>
RICCI_OUT_OF_LINE Complex<T> log(Complex<T> z) {
  return {log_abs(z), arg(z)};
}

template <class T>
RICCI_DEVICE Complex<T> log10(Complex<T> z) {
  constexpr f64 log10_e = 0.4342944819032518;
  return scaled(log(z), static_cast<T>(log10_e));
}

}  // namespace ricci::math
