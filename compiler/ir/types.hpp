#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "ricci/dtype.hpp"

namespace ricci::ir {

/// In the order of promotion.
enum class TypeClass : std::uint8_t { boolean, signed_integer, unsigned_integer, floating, complex };

struct TypeInfo {
  DType type;
  std::string_view name;
  std::size_t bytes;
  TypeClass kind;
  DType part;             ///< That of one part of a complex type; any other type is its own.
  DType arithmetic;       ///< What arithmetic on it is done in.
  int exponent_bits = 0;  ///< Of a float, or of each part.
  int fraction_bits = 0;
  bool has_infinities = true;  ///< If not, only the greatest pattern of bits is no number.
};

/// A row for each `DType`, in its order. A new type is appended, so nothing may be inferred from a type's place.
inline constexpr auto type_table = [] {
  using enum DType;
  using Kind = TypeClass;
  return std::to_array<TypeInfo>({
      {boolean, "bool", 1, Kind::boolean, boolean, boolean},
      {i8, "i8", 1, Kind::signed_integer, i8, i8},
      {i16, "i16", 2, Kind::signed_integer, i16, i16},
      {i32, "i32", 4, Kind::signed_integer, i32, i32},
      {i64, "i64", 8, Kind::signed_integer, i64, i64},
      {u8, "u8", 1, Kind::unsigned_integer, u8, u8},
      {u16, "u16", 2, Kind::unsigned_integer, u16, u16},
      {u32, "u32", 4, Kind::unsigned_integer, u32, u32},
      {u64, "u64", 8, Kind::unsigned_integer, u64, u64},
      {f16, "f16", 2, Kind::floating, f16, f32, 5, 10},
      {bf16, "bf16", 2, Kind::floating, bf16, f32, 8, 7},
      {f32, "f32", 4, Kind::floating, f32, f32, 8, 23},
      {f64, "f64", 8, Kind::floating, f64, f64, 11, 52},
      {c64, "c64", 8, Kind::complex, f32, c64, 8, 23},
      {c128, "c128", 16, Kind::complex, f64, c128, 11, 52},
      {e4m3, "e4m3", 1, Kind::floating, e4m3, f32, 4, 3, false},
      {e5m2, "e5m2", 1, Kind::floating, e5m2, f32, 5, 2},
  });
}();

/// False for a number that was cast to a `DType`, and names none.
constexpr bool is_known(DType dtype) { return static_cast<std::size_t>(dtype) < type_table.size(); }

constexpr const TypeInfo& info_of(DType dtype) { return type_table.at(static_cast<std::size_t>(dtype)); }
constexpr TypeClass class_of(DType dtype) { return info_of(dtype).kind; }
constexpr DType part_type(DType dtype) { return info_of(dtype).part; }
constexpr DType arithmetic_type(DType dtype) { return info_of(dtype).arithmetic; }

constexpr bool is_integer_type(DType dtype) {
  return class_of(dtype) == TypeClass::signed_integer || class_of(dtype) == TypeClass::unsigned_integer;
}

constexpr bool is_inexact(DType dtype) { return class_of(dtype) >= TypeClass::floating; }

/// A bool is not one.
constexpr bool is_integer(DType dtype) { return dtype != DType::boolean && !is_inexact(dtype); }

/// Whether it is a float that only holds values, which are worked on in f32.
constexpr bool is_narrow_float(DType dtype) { return arithmetic_type(dtype) != dtype; }

/// Whether it is f16 or bf16.
constexpr bool is_half_float(DType dtype) {
  return class_of(dtype) == TypeClass::floating && info_of(dtype).bytes == 2;
}

/// NumPy 2's `result_type`. It takes all the types at once, because promotion by pairs depends on the order: i8, u8 and
/// f16 give f16, while i8 and u8 give i16, which with f16 gives f32.
DType promote(std::span<const DType> dtypes);

/// Whether a cast is legal: only dropping an imaginary part is not.
bool can_cast(DType from, DType to);

/// Whether a cast goes down from complex to float to integer to bool, and so is made only where the user asks for it.
bool loses_kind(DType from, DType to);

}  // namespace ricci::ir
