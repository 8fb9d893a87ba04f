// The scalar functions that take a few instructions. docs/functions.md says what each one means.
#pragma once

#include "scalar.cuh"

namespace ricci::math {

/// A real value as C++ compares it. From sm_90 on, ptxas 13.0 drops the negation of an operand when it joins two of
/// PTX's signed minima or maxima, though not when it finds them itself. So NVRTC must not see that a choice is one.
template <class T>
RICCI_DEVICE auto comparable(T value) {
  if constexpr (is_same<T, boolean>) {
    return is_true(value);
  } else if constexpr (is_same<T, i8> || is_same<T, i16> || is_same<T, i32>) {
    return ptx::opaque(value);
  } else {
    return value;
  }
}

/// The same for the order that a minimum or a maximum asks for, which NVRTC may narrow from 64 bits.
template <class T>
RICCI_DEVICE boolean precedes(T a, T b) {
  if constexpr (is_same<T, i64>) {
    return {ptx::opaque(a) < ptx::opaque(b)};
  } else {
    return {comparable(a) < comparable(b)};
  }
}

template <class T>
RICCI_DEVICE bool is_negative(T value) {
  if constexpr (is_signed<T>) {
    return with_sign(value) < 0;
  } else {
    return false;
  }
}

template <class T>
RICCI_DEVICE boolean less(T a, T b) {
  return {comparable(a) < comparable(b)};
}

template <class T>
RICCI_DEVICE boolean less_equal(T a, T b) {
  return {comparable(a) <= comparable(b)};
}

template <class T>
RICCI_DEVICE boolean greater(T a, T b) {
  return less(b, a);
}

template <class T>
RICCI_DEVICE boolean greater_equal(T a, T b) {
  return less_equal(b, a);
}

template <class T>
RICCI_DEVICE boolean equal(T a, T b) {
  if constexpr (is_complex<T>) {
    return {a.real == b.real && a.imag == b.imag};
  } else {
    return {comparable(a) == comparable(b)};
  }
}

RICCI_DEVICE boolean logical_not(boolean value) { return {static_cast<u8>(!is_true(value))}; }

template <class T>
RICCI_DEVICE boolean not_equal(T a, T b) {
  return logical_not(equal(a, b));
}

template <class T>
RICCI_DEVICE T select(boolean condition, T chosen, T otherwise) {
  return is_true(condition) ? chosen : otherwise;
}

template <class T>
RICCI_DEVICE T min(T a, T b) {
  if constexpr (is_same<T, f32>) {
    return ptx::min(a, b);
  } else if constexpr (is_same<T, f64>) {
    return is_nan(a) || is_nan(b) ? not_a_number() : ptx::min_number(a, b);
  } else {
    return select(precedes(b, a), b, a);
  }
}

template <class T>
RICCI_DEVICE T max(T a, T b) {
  if constexpr (is_same<T, f32>) {
    return ptx::max(a, b);
  } else if constexpr (is_same<T, f64>) {
    return is_nan(a) || is_nan(b) ? not_a_number() : ptx::max_number(a, b);
  } else {
    return select(precedes(a, b), b, a);
  }
}

template <class T>
RICCI_DEVICE T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}

template <class T>
RICCI_DEVICE T relu(T value) {
  return max(value, T{});
}

template <class T>
RICCI_DEVICE T neg(T value) {
  if constexpr (is_complex<T>) {
    return {-value.real, -value.imag};
  } else if constexpr (is_float<T>) {
    return -value;
  } else {
    return static_cast<T>(0 - wrapping(value));
  }
}

template <class T>
RICCI_DEVICE T subtract(T a, T b) {
  return add(a, neg(b));
}

template <class T>
RICCI_DEVICE T fma(T a, T b, T c) {
  if constexpr (is_float<T>) {
    return ptx::fma(a, b, c);
  } else {
    return multiply_add(a, b, c);
  }
}

// math_complex.cuh overloads the next four for complex values.

template <class T>
RICCI_DEVICE T divide(T a, T b) {
  return a / b;
}

template <class T>
RICCI_DEVICE T rcp(T value) {
  return 1 / value;
}

template <class T>
RICCI_DEVICE T abs(T value) {
  if constexpr (is_float<T>) {
    return ptx::abs(value);
  } else if constexpr (is_same<T, boolean>) {
    return value;
  } else {
    return max(value, is_signed<T> ? neg(value) : value);
  }
}

template <class T>
RICCI_DEVICE T sign(T value) {
  return is_nan(value) ? value : static_cast<T>(int{with_sign(value) > 0} - int{is_negative(value)});
}

template <class T>
RICCI_DEVICE auto abs2(T value) {
  if constexpr (is_complex<T>) {
    return value.real * value.real + value.imag * value.imag;
  } else {
    return multiply(value, value);
  }
}

template <class T>
RICCI_DEVICE T conj(T value) {
  if constexpr (is_complex<T>) value.imag = -value.imag;
  return value;
}

template <class T>
RICCI_DEVICE auto real(T value) {
  if constexpr (is_complex<T>) {
    return value.real;
  } else {
    return value;
  }
}

template <class T>
RICCI_DEVICE auto imag(T value) {
  if constexpr (is_complex<T>) {
    return value.imag;
  } else {
    return T{};
  }
}

template <class T>
RICCI_DEVICE Complex<T> complex(T real_part, T imaginary_part) {
  return {real_part, imaginary_part};
}

template <class T>
RICCI_DEVICE boolean isnan(T value) {
  return not_equal(value, value);
}

template <class T>
RICCI_DEVICE boolean isinf(T value) {
  if constexpr (is_complex<T>) {
    return add(isinf(value.real), isinf(value.imag));
  } else if constexpr (is_float<T>) {
    return {abs(value) == infinity()};
  } else {
    return {};
  }
}

template <class T>
RICCI_DEVICE boolean isfinite(T value) {
  return logical_not(add(isnan(value), isinf(value)));
}

template <class T>
RICCI_DEVICE u32 order_key(T value) {
  static_assert(sizeof(T) <= 4);
  constexpr u32 middle = 0x80000000;
  if constexpr (is_same<T, f32>) {
    const u32 bits = ptx::bits_of(value);
    return is_nan(value) ? 0 : bits >= middle ? 0 - bits : bits | middle;
  } else if constexpr (is_same<T, boolean>) {
    return cast<u32>(value);
  } else {
    return cast<u32>(value) ^ (is_signed<T> ? middle : 0);
  }
}

/// Within 2 ulp over the whole range. `/` branches for rare operands, which keeps a thread's quotients from
/// overlapping.
RICCI_DEVICE f64 summed_divide(f64 a, f64 b) {
  const u32 exponent = static_cast<u32>(ptx::bits_of(b) >> 52) & 0x7ff;
  const f64 scale = exponent > 2000 ? 0x1p-64 : exponent < 2 ? 0x1p64 : 1;
  b *= scale;
  const f64 rough = ptx::rough_reciprocal(b);
  const f64 error = ptx::fma(-b, rough, 1.0);
  const f64 inverse = is_true(isnan(error)) ? rough : ptx::fma(rough, ptx::fma(error, error, error), rough);
  return a * inverse * scale;
}

/// The hardware gives no subnormal number, but the square of its result may be one.
RICCI_DEVICE f32 summed_exp(f32 value) {
  const f32 root = ptx::rough_exp2(value * 0x1.715476p-1F);
  return multiply(root, root);
}

RICCI_DEVICE f32 rough_divide(f32 a, f32 b) { return ptx::rough_quotient(a, b); }
RICCI_DEVICE f32 rough_exp2(f32 value) { return ptx::rough_exp2(value); }
RICCI_DEVICE f32 rough_exp(f32 value) { return ptx::rough_exp2(value * 0x1.715476p0F); }

}  // namespace ricci::math
