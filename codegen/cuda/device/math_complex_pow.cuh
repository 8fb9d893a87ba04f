// Complex powers. exp(w log z) magnifies the error of its argument by that argument's size, so it is formed in twice
// the precision: in f64 for c64, and in pairs of f64 for c128.
#pragma once

#include "math_complex.cuh"

namespace ricci::math {

/// The sum of two numbers, of which the second is below the first's last place.
struct Pair {
  f64 high;
  f64 low = 0;
};

RICCI_DEVICE Pair exact_sum(f64 a, f64 b) {
  const f64 sum = a + b;
  const f64 part_of_b = sum - a;
  return {sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

RICCI_DEVICE Pair operator-(Pair a) { return {-a.high, -a.low}; }

RICCI_DEVICE Pair operator+(Pair a, Pair b) {
  const Pair sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

RICCI_DEVICE Pair operator*(Pair a, Pair b) {
  const f64 product = ptx::rounded_product(a.high, b.high);
  return {product, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -product)))};
}

RICCI_DEVICE Pair operator/(Pair a, f64 b) {
  const f64 quotient = a.high / b;
  return {quotient, (fma(-quotient, b, a.high) + a.low) / b};
}

template <class Wide>
RICCI_DEVICE Complex<Wide> widened(c128 z) {
  return {Wide{z.real}, Wide{z.imag}};
}

RICCI_DEVICE c128 rounded(c128 z) { return z; }
RICCI_DEVICE c128 rounded(Complex<Pair> z) { return {z.real.high, z.imag.high}; }

template <class Wide>
RICCI_OUT_OF_LINE Complex<Wide> wide_product(Complex<Wide> a, Complex<Wide> b) {
  return {a.real * b.real + -(a.imag * b.imag), a.real * b.imag + a.imag * b.real};
}

/// For |z| < 4: the series for z/32, squared five times.
RICCI_DEVICE Complex<Pair> wide_exp(c128 z) {
  const Complex<Pair> step = widened<Pair>(scaled(z, 0x1p-5));
  Complex<Pair> sum = widened<Pair>({1, 0});
  RICCI_ROLLED
  for (int degree = 14; degree > 0; --degree) {
    const Complex<Pair> term = wide_product(sum, step);
    sum = {term.real / degree + Pair{1}, term.imag / degree};
  }
  RICCI_ROLLED
  for (int squaring = 0; squaring < 5; ++squaring) sum = wide_product(sum, sum);
  return sum;
}

/// For a finite z that is not zero. One step of Newton's method corrects the plain logarithm.
RICCI_DEVICE Complex<Pair> wide_log(c128 z) {
  const int exponent = exponent_of(z);
  const c128 near = ldexp(z, -exponent);
  const c128 rough = log(near);
  const Complex<Pair> ratio = wide_product(widened<Pair>(near), wide_exp(neg(rough)));
  const Pair shift = Pair{static_cast<f64>(exponent)} * Pair{ln_2, 0x1.abc9e3b39803fp-56};
  return {ratio.real + Pair{-1} + Pair{rough.real} + shift, ratio.imag + Pair{rough.imag}};
}

template <class Wide>
RICCI_OUT_OF_LINE c128 wide_pow(c128 z, c128 w) {
  if (magnitude(w) == 0) return {1, 0};
  if (magnitude(z) == 0) return w.real > 0 ? c128{} : c128{not_a_number(), not_a_number()};
  // Products are exact where they can be, as for i^2.
  if (w.imag == 0 && w.real == rint(w.real) && abs(w.real) < 100) {
    const auto times = [](Complex<Wide> a, Complex<Wide> b) { return wide_product(a, b); };
    const auto count = static_cast<int>(abs(w.real));
    const c128 power = rounded(power_by_squaring(widened<Wide>(z), count, widened<Wide>({1, 0}), times));
    if (is_moderate(power)) return w.real > 0 ? power : rcp(power);
  }
  if constexpr (is_same<Wide, Pair>) {
    if (is_finite(z)) {
      const Complex<Pair> exponent = wide_product(widened<Pair>(w), wide_log(z));
      const c128 power = exp(rounded(exponent));
      const c128 correction{exponent.real.low, exponent.imag.low};
      if (is_finite(power) && is_finite(correction)) return multiply_add(power, correction, power);
    }
  }
  return exp(multiply(w, log(z)));
}

RICCI_DEVICE c64 pow(c64 z, c64 w) { return cast<c64>(wide_pow<f64>(cast<c128>(z), cast<c128>(w))); }
RICCI_DEVICE c128 pow(c128 z, c128 w) { return wide_pow<Pair>(z, w); }

}  // namespace ricci::math
