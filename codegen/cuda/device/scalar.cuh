// Element types, their sums and products, and casts. The other scalar functions are in math_*.cuh.
#pragma once

#include "ptx.cuh"

namespace ricci {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

/// Any byte but zero is true.
struct boolean {
  u8 byte;
};

struct f16 {
  u16 bits;
};

struct bf16 {
  u16 bits;
};

/// It has no infinities, and one NaN of each sign.
struct e4m3 {
  static constexpr int fraction_bits = 3;
  static constexpr u32 overflow = 0x7f;
  u8 bits;
};

struct e5m2 {
  static constexpr int fraction_bits = 2;
  static constexpr u32 overflow = 0x7c;
  u8 bits;
};

template <class Part>
struct Complex {
  Part real;
  Part imag;
};

using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class A, class B>
constexpr bool is_same = false;
template <class A>
constexpr bool is_same<A, A> = true;

template <bool IsFirst, class First, class Second>
struct Choice {
  using Type = First;
};
template <class First, class Second>
struct Choice<false, First, Second> {
  using Type = Second;
};
template <bool IsFirst, class First, class Second>
using Either = typename Choice<IsFirst, First, Second>::Type;

template <class T>
constexpr bool is_float = is_same<T, f32> || is_same<T, f64>;
template <class T>
constexpr bool is_complex = is_same<T, c64> || is_same<T, c128>;

template <class T>
constexpr bool is_signed = static_cast<T>(-1) < T{1};

RICCI_DEVICE bool is_true(boolean value) { return value.byte != 0; }

RICCI_DEVICE f32 infinity() { return ptx::float_from_bits(0x7f800000); }
RICCI_DEVICE f32 not_a_number() { return ptx::float_from_bits(0x7fc00000); }

/// A value whose sign is about to be read. For targets before sm_100, NVRTC 12 and 13.0 can leave out the extension of
/// an i8's sign, if they see that it is a sum or a difference of bytes that were unpacked from a word.
template <class T>
RICCI_DEVICE T with_sign(T value) {
  if constexpr (is_same<T, i8>) {
    return ptx::opaque(value);
  } else {
    return value;
  }
}

/// Integers wrap, so their arithmetic is done in an unsigned type that is not promoted to `int`.
template <class T>
RICCI_DEVICE constexpr auto wrapping(T value) {
  if constexpr (sizeof(T) == 8) {
    return static_cast<u64>(value);
  } else {
    return static_cast<u32>(value);
  }
}

template <class T>
RICCI_DEVICE T add(T a, T b) {
  if constexpr (is_same<T, boolean>) {
    return {(a.byte | b.byte) != 0};
  } else if constexpr (is_complex<T>) {
    return {a.real + b.real, a.imag + b.imag};
  } else if constexpr (is_float<T>) {
    return a + b;
  } else {
    return static_cast<T>(wrapping(a) + wrapping(b));
  }
}

template <class T>
RICCI_DEVICE T multiply(T a, T b) {
  if constexpr (is_same<T, boolean>) {
    return {is_true(a) && is_true(b)};
  } else if constexpr (is_complex<T>) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  } else if constexpr (is_float<T>) {
    return a * b;
  } else {
    return static_cast<T>(wrapping(a) * wrapping(b));
  }
}

template <class T>
RICCI_DEVICE T multiply_add(T a, T b, T sum) {
  if constexpr (is_complex<T>) {
    return {multiply_add(-a.imag, b.imag, multiply_add(a.real, b.real, sum.real)),
            multiply_add(a.imag, b.real, multiply_add(a.real, b.imag, sum.imag))};
  } else if constexpr (is_float<T>) {
    return ptx::fma(a, b, sum);
  } else {
    return add(multiply(a, b), sum);
  }
}

template <class T>
RICCI_DEVICE bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

/// Rounds to f32 such that a second rounding, to a narrow float, gives what one rounding would: an inexact result is
/// the neighbour whose last bit is odd.
template <class T>
RICCI_DEVICE f32 round_to_odd(T value) {
  if constexpr (is_same<T, f32>) {
    return value;
  } else if constexpr (is_same<T, f64>) {
    const auto nearest = static_cast<f32>(value);
    const u32 bits = ptx::bits_of(nearest);
    if (nearest == value || is_nan(value) || bits % 2 == 1) return nearest;
    return ptx::float_from_bits((nearest > value) == (value > 0) ? bits - 1 : bits + 1);
  } else if constexpr (sizeof(T) == 8) {
    // Where f64 cannot hold every bit, the lowest ones only decide whether the value is exact.
    const bool fits = static_cast<f64>(value) < 0x1p53 && static_cast<f64>(value) > -0x1p53;
    return round_to_odd(static_cast<f64>(fits || (value & 0x7ff) == 0 ? value : (value & ~T{0xfff}) | 0x800));
  } else {
    return round_to_odd(static_cast<f64>(with_sign(value)));
  }
}

/// Rounds to an 8-bit float, to nearest with ties to even.
template <class To>
RICCI_DEVICE To to_byte_float(f32 value) {
  constexpr int shift = 23 - To::fraction_bits;
  constexpr u32 excess = (128 - (1 << (6 - To::fraction_bits))) << 23;
  const u32 magnitude = ptx::bits_of(value) & 0x7fffffff;
  // A sum with a number whose last place is the subnormals' spacing rounds to that spacing.
  constexpr u32 anchor = excess + ((shift + 1) << 23);
  const u32 subnormal = ptx::bits_of(ptx::float_from_bits(magnitude) + ptx::float_from_bits(anchor)) - anchor;
  const u32 normal = (magnitude - excess + (1 << (shift - 1)) - 1 + (magnitude >> shift & 1)) >> shift;
  const u32 bits = magnitude < excess + (1 << 23) ? subnormal : normal < To::overflow ? normal : To::overflow;
  return {static_cast<u8>((is_nan(value) ? 0x7f : bits) | (ptx::bits_of(value) >> 24 & 0x80))};
}

/// Truncates a float to an integer, saturating. NaN gives 0.
template <class To, class From>
RICCI_DEVICE To saturate(From value) {
  constexpr auto highest = static_cast<To>(~u64{0} >> (64 - 8 * sizeof(To) + is_signed<To>));
  constexpr auto lowest = static_cast<To>(~highest);
  if (is_nan(value)) return 0;
  if (value >= static_cast<From>(highest)) return highest;
  return value <= static_cast<From>(lowest) ? lowest : static_cast<To>(value);
}

template <class To, class From>
RICCI_DEVICE To cast(From value) {
  if constexpr (is_same<To, From>) {
    return value;
  } else if constexpr (is_same<From, boolean>) {
    return cast<To>(static_cast<u8>(is_true(value)));
  } else if constexpr (is_same<From, f16>) {
    return cast<To>(ptx::f16_to_f32(value.bits));
  } else if constexpr (is_same<From, bf16>) {
    return cast<To>(ptx::float_from_bits(static_cast<u32>(value.bits) << 16));
  } else if constexpr (is_same<From, e5m2>) {
    return cast<To>(f16{static_cast<u16>(value.bits << 8)});
  } else if constexpr (is_same<From, e4m3>) {
    // As an f16 with the same exponent field, it is 256 times too small.
    const u32 magnitude = value.bits & 0x7f;
    const auto bits = static_cast<u16>((value.bits & 0x80) << 8 | (magnitude == 0x7f ? 0x7e00 : magnitude << 7));
    return cast<To>(ptx::f16_to_f32(bits) * 256);
  } else if constexpr (is_complex<From>) {
    return {cast<decltype(To::real)>(value.real), cast<decltype(To::real)>(value.imag)};
  } else if constexpr (is_complex<To>) {
    return {cast<decltype(To::real)>(value), 0};
  } else if constexpr (is_same<To, boolean>) {
    return {with_sign(value) != 0};
  } else if constexpr (is_same<To, f16>) {
    return {ptx::f32_to_f16(round_to_odd(value))};
  } else if constexpr (is_same<To, bf16>) {
    return {static_cast<u16>(ptx::f32_to_bf16_pair(round_to_odd(value), 0))};
  } else if constexpr (is_same<To, e4m3> || is_same<To, e5m2>) {
    return to_byte_float<To>(round_to_odd(value));
  } else if constexpr (is_float<From> && !is_float<To>) {
    return saturate<To>(value);
  } else {
    return static_cast<To>(with_sign(value));
  }
}

/// Two elements of 16 bits in one word, as the tensor cores take them.
RICCI_DEVICE u32 pack_pair(u32 low, u32 high) { return low | high << 16; }

/// The same of two values that are first rounded to a 16-bit float.
template <class Half>
RICCI_DEVICE u32 rounded_pair(f32 low, f32 high) {
  if constexpr (is_same<Half, bf16>) {
    return ptx::f32_to_bf16_pair(low, high);
  } else {
    return ptx::f32_to_f16_pair(low, high);
  }
}

}  // namespace ricci
