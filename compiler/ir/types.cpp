#include "compiler/ir/types.hpp"

namespace ricci::ir {

TypeClass class_of(DType dtype) {
  if (dtype == DType::boolean) return TypeClass::boolean;
  if (dtype <= DType::i64) return TypeClass::signed_integer;
  if (dtype <= DType::u64) return TypeClass::unsigned_integer;
  return dtype <= DType::f64 ? TypeClass::floating : TypeClass::complex;
}

DType part_type(DType dtype) {
  if (dtype == DType::c64) return DType::f32;
  return dtype == DType::c128 ? DType::f64 : dtype;
}

DType arithmetic_type(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16 ? DType::f32 : dtype; }

}  // namespace ricci::ir
