#include "compiler/ir/types.hpp"

#include <algorithm>
#include <cstddef>

namespace ricci::ir {
namespace {

/// The bytes in the widest of the types that are of this class; 0 if none is.
std::size_t widest(std::span<const DType> dtypes, TypeClass type_class) {
  std::size_t bytes = 0;
  for (const DType dtype : dtypes) {
    if (class_of(dtype) == type_class) bytes = std::max(bytes, size_of(dtype));
  }
  return bytes;
}

static_assert(std::ranges::all_of(type_table, [](const TypeInfo& row) { return &info_of(row.type) == &row; }));

DType integer_type(TypeClass kind, std::size_t bytes) {
  return std::ranges::find_if(type_table, [&](const TypeInfo& row) { return row.kind == kind && row.bytes == bytes; })
      ->type;
}

DType promote_integers(std::size_t signed_bytes, std::size_t unsigned_bytes) {
  if (signed_bytes == 0) {
    return unsigned_bytes == 0 ? DType::boolean : integer_type(TypeClass::unsigned_integer, unsigned_bytes);
  }
  const std::size_t bytes = std::max(signed_bytes, 2 * unsigned_bytes);
  return bytes > 8 ? DType::f64 : integer_type(TypeClass::signed_integer, bytes);
}

}  // namespace

DType promote(std::span<const DType> dtypes) {
  const std::size_t signed_bytes = widest(dtypes, TypeClass::signed_integer);
  const std::size_t unsigned_bytes = widest(dtypes, TypeClass::unsigned_integer);
  const std::size_t float_bytes = widest(dtypes, TypeClass::floating);
  const std::size_t complex_bytes = widest(dtypes, TypeClass::complex);
  if (float_bytes == 0 && complex_bytes == 0) return promote_integers(signed_bytes, unsigned_bytes);

  // An integer asks for a float of twice its width.
  const std::size_t part_bytes = std::max({2 * signed_bytes, 2 * unsigned_bytes, float_bytes, complex_bytes / 2});
  if (complex_bytes != 0) return part_bytes > 4 ? DType::c128 : DType::c64;
  if (part_bytes > 2) return part_bytes > 4 ? DType::f64 : DType::f32;
  const auto has = [&](DType dtype) { return std::ranges::find(dtypes, dtype) != dtypes.end(); };
  if (part_bytes == 1 && has(DType::e4m3) != has(DType::e5m2)) return has(DType::e4m3) ? DType::e4m3 : DType::e5m2;
  if (!has(DType::bf16)) return DType::f16;
  return has(DType::f16) ? DType::f32 : DType::bf16;
}

bool can_cast(DType from, DType to) {
  return class_of(from) != TypeClass::complex || class_of(to) == TypeClass::complex;
}

bool loses_kind(DType from, DType to) {
  const auto kind_of = [](DType type) {
    return class_of(type) == TypeClass::unsigned_integer ? TypeClass::signed_integer : class_of(type);
  };
  return kind_of(from) > kind_of(to);
}

}  // namespace ricci::ir
