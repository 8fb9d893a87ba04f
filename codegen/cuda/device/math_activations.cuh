// The activation functions. Their negative tails keep their relative accuracy down into the subnormal numbers.
#pragma once

#include "libm.cuh"
#include "math_series.cuh"

namespace ricci::math {

/// A value of exp that is not yet rounded: (1 + excess) * scale / 2^96. The library's exp would use up most of the
/// error that an activation may have, and would underflow before its product does.
template <class T>
struct Exponential {
  T excess;
  T scale;

  RICCI_DEVICE T times(T factor) const { return fma(factor, excess, factor) * scale * T{0x1p-96}; }
};

/// exp(a * b + offset), with the product taken exactly. The argument lies between -150 (-770 in f64) and 1.
template <class T>
RICCI_DEVICE Exponential<T> exponential(T a, T b, T offset) {
  constexpr T biased_rounder = rounder<T> + for_type<T>(127 + 96, 1023 + 96);
  const T rounded = fma(fma(a, b, offset), static_cast<T>(log2_e), biased_rounder);
  const T halvings = biased_rounder - rounded;
  // The first piece of ln 2 is short enough for its multiples to be exact.
  const T rest = fma(a, b, halvings * for_type<T>(0x1.62e4p-1, 0x1.62e42fefa2p-1)) +
                 fma(halvings, for_type<T>(0x1.7f7d1cp-20, 0x1.9ef35793c7673p-41), offset);
  constexpr int degree = is_same<T, f32> ? 7 : 13;
  const T excess = fma(rest * rest, taylor_series<2, degree, 1>(rest), rest);
  if constexpr (is_same<T, f32>) {
    return {excess, ptx::float_from_bits(ptx::bits_of(rounded) << 23)};
  } else {
    return {excess, ptx::double_from_bits(ptx::bits_of(rounded) << 52)};
  }
}

/// Below this, x exp(x) rounds to zero.
template <class T>
constexpr T vanishing = for_type<T>(-120, -760);

/// exp(-|x|).
template <class T>
RICCI_DEVICE Exponential<T> decay(T x) {
  return exponential(max(-abs(x), vanishing<T>), T{1}, -T{0});
}

/// factor / (1 + small), where `small` is at most 1. A division in f32 would branch, for operands that cannot occur.
template <class T>
RICCI_DEVICE T share_of(T factor, T small) {
  if constexpr (is_same<T, f32>) {
    const T rough = ptx::rough_reciprocal(1 + small);
    return factor * fma(fma(-small, rough, 1 - rough), rough, rough);
  } else {
    return factor / (1 + small);
  }
}

/// For a factor that is not negative.
template <class T>
RICCI_DEVICE T times_sigmoid(T factor, T x) {
  const Exponential<T> small = decay(x);
  const T share = share_of(factor, small.times(1));
  return x < 0 ? small.times(share) : share;
}

template <class T>
RICCI_DEVICE T sigmoid(T x) {
  return times_sigmoid(T{1}, x);
}

template <class T>
RICCI_DEVICE T swish(T x) {
  return libm::copysign(times_sigmoid(abs(max(x, vanishing<T>)), x), x);
}

template <class T>
RICCI_DEVICE T softplus(T x) {
  return relu(x) + libm::log1p(decay(x).times(1));
}

template <class T>
RICCI_DEVICE T softsign(T x) {
  return is_true(isinf(x)) ? sign(x) : x / (1 + abs(x));
}

/// With e = exp(-|x|), tanh(softplus(x)) is 1 - 2e^2 / (1 + 2e + 2e^2) above zero, and e (1 - (e + e^2) / (2 + 2e +
/// e^2)) below. Each fraction is small, which damps its rounding errors.
template <class T>
RICCI_DEVICE T mish(T x) {
  const Exponential<T> small = decay(x);
  const T e = small.times(1);
  const T sum = fma(e, e, e);
  const T fraction = (x < 0 ? sum : e * e) / (x < 0 ? fma(e, e + 2, T{2}) : sum + T{0.5});
  const T factor = max(x, vanishing<T>);
  const T share = fma(-min(factor, -vanishing<T>), fraction, factor);
  return x < 0 ? small.times(share) : x == 0 ? x : share;
}

/// For the normal distribution's tail Q, ln((a + knee) Q(a)) + a^2/2 as a function of t = a / (a + knee) - 1/2. The
/// polynomials interpolate it at Chebyshev's points, with the knee and the range of a that `gelu` has.
RICCI_DEVICE f32 tail_exponent(f32 t) {
  return polynomial(t, -0.315966755, -1.39718354, 0.285890132, 0.335393518, -0.239440471, -0.219820559, 0.210297778,
                    0.215460822, -0.149533451, -0.188883543);
}

RICCI_DEVICE f64 tail_exponent(f64 t) {
  return polynomial(t, -0.2806599448474548, -1.609714311831534, 0.7546946912069196, -0.06562495520870075,
                    -0.36850914447831623, 0.29502211446897203, 0.1321977333423016, -0.35223754149339837,
                    0.04919896195356246, 0.34281607468551956, -0.19818310203893622, -0.29078613464592795,
                    0.3154412096111453, 0.20762578718095492, -0.39403132689182313, -0.10486132443988498,
                    0.4257909674573558, 0.0024043639830065382, -0.4055411265731865, 0.05782621171368261,
                    0.32490483362083644, -0.0281177202527581, -0.1669149424969631, -0.035269105597739485);
}

/// gelu(x) = relu(x) - a Q(a), where a = |x|.
template <class T>
RICCI_DEVICE T gelu(T x) {
  constexpr T knee = for_type<T>(3, 4);
  const T a = min(abs(x), for_type<T>(14.5, 39));
  T reciprocal = a + knee;
  if constexpr (is_same<T, f32>) {
    reciprocal = ptx::rough_reciprocal(reciprocal);
  } else {
    reciprocal = rcp(reciprocal);
  }
  const T rough = a * reciprocal;
  const T ratio = fma(fma(-rough, a, fma(-rough, knee, a)), reciprocal, rough);
  const T tail = exponential(a, -a / 2, tail_exponent(ratio - T{0.5})).times(ratio);
  return max(x, -T{0}) - tail;
}

}  // namespace ricci::math
