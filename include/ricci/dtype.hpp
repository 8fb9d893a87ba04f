#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

// The types behind CUDA's half and nv_bfloat16.
struct __half;         // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

#pragma GCC visibility push(default)
namespace ricci {

/// An element type. Complex types are named by their whole width: `c64` is two `f32`. The values never change.
// clang-format off
enum class DType : std::uint8_t {
  boolean = 0,
  i8 = 1, i16 = 2, i32 = 3, i64 = 4,
  u8 = 5, u16 = 6, u32 = 7, u64 = 8,
  f16 = 9, bf16 = 10, f32 = 11, f64 = 12,
  c64 = 13, c128 = 14,
  e4m3 = 15, e5m2 = 16,
};
// clang-format on

/// The bytes in one element.
std::size_t size_of(DType dtype);

/// The type's name in expressions and on the command line: "bool", "f32", "c128".
std::string_view to_string(DType dtype);

/// The type with this name. Throws for any other text.
DType parse_dtype(std::string_view name);

/// Storage for an `f16` element. Conversion rounds to nearest, ties to even.
struct Float16 {
  std::uint16_t bits = 0;

  Float16() = default;
  explicit Float16(double value);
  explicit operator float() const;
};

/// Storage for a `bf16` element. Conversion rounds to nearest, ties to even.
struct BFloat16 {
  std::uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(double value);
  explicit operator float() const;
};

/// Storage for an `e4m3` element. Conversion rounds in the same way. It has no infinities, so a larger value than it
/// can round to 448 becomes a NaN.
struct Float8E4M3 {
  std::uint8_t bits = 0;

  Float8E4M3() = default;
  explicit Float8E4M3(double value);
  explicit operator float() const;
};

/// Storage for an `e5m2` element. Conversion rounds in the same way.
struct Float8E5M2 {
  std::uint8_t bits = 0;

  Float8E5M2() = default;
  explicit Float8E5M2(double value);
  explicit operator float() const;
};

/// Maps a C++ type to its `DType`. Specialise it to pass your own type with the layout of one of Ricci's.
template <class T>
struct DTypeOf;

template <DType Value>
using DTypeConstant = std::integral_constant<DType, Value>;

// clang-format off
template <> struct DTypeOf<bool> : DTypeConstant<DType::boolean> {};
template <> struct DTypeOf<Float16> : DTypeConstant<DType::f16> {};
template <> struct DTypeOf<BFloat16> : DTypeConstant<DType::bf16> {};
template <> struct DTypeOf<Float8E4M3> : DTypeConstant<DType::e4m3> {};
template <> struct DTypeOf<Float8E5M2> : DTypeConstant<DType::e5m2> {};
template <> struct DTypeOf<__half> : DTypeConstant<DType::f16> {};
template <> struct DTypeOf<__nv_bfloat16> : DTypeConstant<DType::bf16> {};
template <> struct DTypeOf<float> : DTypeConstant<DType::f32> {};
template <> struct DTypeOf<double> : DTypeConstant<DType::f64> {};
template <> struct DTypeOf<std::complex<float>> : DTypeConstant<DType::c64> {};
template <> struct DTypeOf<std::complex<double>> : DTypeConstant<DType::c128> {};

template <class T> requires(std::is_integral_v<T> && sizeof(T) <= 8)
struct DTypeOf<T> : DTypeConstant<sizeof(T) == 1 ? (std::is_signed_v<T> ? DType::i8 : DType::u8)
                                : sizeof(T) == 2 ? (std::is_signed_v<T> ? DType::i16 : DType::u16)
                                : sizeof(T) == 4 ? (std::is_signed_v<T> ? DType::i32 : DType::u32)
                                                 : (std::is_signed_v<T> ? DType::i64 : DType::u64)> {};
// clang-format on

/// A C++ type that a tensor can hold.
template <class T>
concept Element = requires { DTypeOf<std::remove_cv_t<T>>::value; };

template <Element T>
inline constexpr DType dtype_of = DTypeOf<std::remove_cv_t<T>>::value;

}  // namespace ricci
#pragma GCC visibility pop
