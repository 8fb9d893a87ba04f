// Conversions between element types. The narrow floats are converted in integer arithmetic: LLVM would call helpers
// that not every libgcc has, and would round twice on the way from some types.
#include <cmath>

#include "codegen/cpu/llvm/parts.hpp"
#include "codegen/cpu/llvm/value.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cpu {
namespace {

using ir::TypeClass;

/// The layout of a binary floating-point type.
struct Format {
  int bits = 0;
  int fraction_bits = 0;
  bool has_infinities = true;

  int bias() const { return (1 << (bits - fraction_bits - 2)) - 1; }
  std::uint64_t sign() const { return std::uint64_t{1} << (bits - 1); }
  std::uint64_t smallest_normal() const { return std::uint64_t{1} << fraction_bits; }

  /// Or else the NaN.
  std::uint64_t infinity() const { return sign() - (has_infinities ? smallest_normal() : 1); }

  /// What the bits of a normal number exceed its bits in a narrower format by, once the fractions are lined up.
  std::uint64_t excess_over(const Format& narrow) const { return smallest_normal() * (bias() - narrow.bias()); }

  /// The spacing of the subnormal numbers.
  double quantum() const { return std::ldexp(1.0, 1 - bias() - fraction_bits); }
};

Format format_of(DType type) {
  const ir::TypeInfo& info = ir::info_of(type);
  return {static_cast<int>(8 * info.bytes), info.fraction_bits, info.has_infinities};
}

/// The type of a vector as long as `vector`.
llvm::Type* like(llvm::Value* vector, llvm::Type* lane) { return vector->getType()->getWithNewType(lane); }

llvm::Value* integer_like(llvm::Value* vector, std::uint64_t number) {
  return llvm::ConstantInt::get(vector->getType(), number);
}

/// A narrow float as an f32, exactly.
llvm::Value* widen(Builder& builder, llvm::Value* value, const Format& from) {
  const Format to = format_of(DType::f32);
  llvm::Type* floats = like(value, builder.getFloatTy());
  llvm::Value* bits = builder.CreateZExt(value, like(value, builder.getInt32Ty()));
  const int shift = to.fraction_bits - from.fraction_bits;
  if (from.bias() == to.bias()) return builder.CreateBitCast(builder.CreateShl(bits, shift), floats);

  llvm::Value* magnitude = builder.CreateAnd(bits, from.sign() - 1);
  llvm::Value* aligned = builder.CreateShl(magnitude, shift);
  llvm::Value* normal = builder.CreateAdd(aligned, integer_like(bits, to.excess_over(from)));
  llvm::Value* special = builder.CreateOr(aligned, to.infinity());
  llvm::Value* scaled =
      builder.CreateFMul(builder.CreateSIToFP(magnitude, floats), llvm::ConstantFP::get(floats, from.quantum()));
  llvm::Value* subnormal = builder.CreateBitCast(scaled, bits->getType());
  llvm::Value* result =
      builder.CreateSelect(builder.CreateICmpULT(magnitude, integer_like(bits, from.infinity())), normal, special);
  result = builder.CreateSelect(builder.CreateICmpULT(magnitude, integer_like(bits, from.smallest_normal())), subnormal,
                                result);
  llvm::Value* sign = builder.CreateShl(builder.CreateAnd(bits, from.sign()), to.bits - from.bits);
  return builder.CreateBitCast(builder.CreateOr(result, sign), floats);
}

/// An f32 or f64 as a narrow float, rounded to nearest with ties to even.
llvm::Value* narrow(Builder& builder, llvm::Value* value, const Format& from, const Format& to) {
  llvm::Value* bits = builder.CreateBitCast(value, like(value, builder.getIntNTy(from.bits)));
  llvm::Value* magnitude = builder.CreateAnd(bits, from.sign() - 1);
  const int shift = from.fraction_bits - to.fraction_bits;

  // Just under half a unit is added, and one more if the unit is odd. A carry runs on into the exponent.
  llvm::Value* odd = builder.CreateAnd(builder.CreateLShr(magnitude, shift), 1);
  llvm::Value* raised = builder.CreateAdd(magnitude, integer_like(bits, (std::uint64_t{1} << (shift - 1)) - 1));
  llvm::Value* result = builder.CreateAdd(raised, odd);
  if (from.bias() != to.bias()) result = builder.CreateSub(result, integer_like(bits, from.excess_over(to)));
  result = builder.CreateLShr(result, shift);

  if (from.bias() != to.bias()) {
    result = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, result, integer_like(bits, to.infinity()));
    // A sum with a number whose last place is the subnormals' spacing rounds to that spacing.
    llvm::Value* anchor = llvm::ConstantFP::get(value->getType(), std::ldexp(to.quantum(), from.fraction_bits));
    llvm::Value* sum = builder.CreateFAdd(builder.CreateBitCast(magnitude, value->getType()), anchor);
    llvm::Value* subnormal =
        builder.CreateSub(builder.CreateBitCast(sum, bits->getType()), builder.CreateBitCast(anchor, bits->getType()));
    llvm::Value* smallest_normal = integer_like(bits, from.excess_over(to) + from.smallest_normal());
    result = builder.CreateSelect(builder.CreateICmpULT(magnitude, smallest_normal), subnormal, result);
  }
  llvm::Value* quiet_nan = integer_like(bits, to.infinity() | (to.smallest_normal() >> 1));
  result = builder.CreateSelect(builder.CreateFCmpUNO(value, value), quiet_nan, result);
  llvm::Value* sign = builder.CreateAnd(builder.CreateLShr(bits, from.bits - to.bits), to.sign());
  return builder.CreateTrunc(builder.CreateOr(result, sign), like(value, builder.getIntNTy(to.bits)));
}

llvm::Value* convert(Builder& builder, llvm::Value* value, DType from, DType to);

/// An integer as an f64 that rounds to a narrow float as the integer would: bits that do not fit leave a trace in the
/// last.
llvm::Value* to_f64_for_narrowing(Builder& builder, llvm::Value* value, DType from) {
  llvm::Value* nearest = convert(builder, value, from, DType::f64);
  if (size_of(from) < 8) return nearest;
  constexpr std::uint64_t dropped = 0x7ff;
  llvm::Value* carry = builder.CreateAdd(builder.CreateAnd(value, dropped), integer_like(value, dropped));
  llvm::Value* traced = builder.CreateAnd(builder.CreateOr(value, carry), ~dropped);
  llvm::Value* exact = builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, nearest),
                                             llvm::ConstantFP::get(nearest->getType(), 0x1p53));
  return builder.CreateSelect(exact, nearest, convert(builder, traced, from, DType::f64));
}

/// A cast between real types.
llvm::Value* convert(Builder& builder, llvm::Value* value, DType from, DType to) {
  if (from == to) return value;
  if (ir::is_narrow_float(from)) return convert(builder, widen(builder, value, format_of(from)), DType::f32, to);

  const bool from_float = ir::class_of(from) == TypeClass::floating;
  const bool from_signed = ir::class_of(from) == TypeClass::signed_integer;
  if (ir::is_narrow_float(to)) {
    if (from_float) return narrow(builder, value, format_of(from), format_of(to));
    return convert(builder, to_f64_for_narrowing(builder, value, from), DType::f64, to);
  }
  llvm::Type* type = like(value, lane_type(builder, to));
  if (to == DType::boolean) {
    llvm::Value* zero = llvm::Constant::getNullValue(value->getType());
    return builder.CreateZExt(from_float ? builder.CreateFCmpUNE(value, zero) : builder.CreateICmpNE(value, zero),
                              type);
  }
  if (ir::class_of(to) == TypeClass::floating) {
    if (from_float) return builder.CreateFPCast(value, type);
    return from_signed ? builder.CreateSIToFP(value, type) : builder.CreateUIToFP(value, type);
  }
  if (!from_float) return builder.CreateIntCast(value, type, from_signed);
  const bool to_signed = ir::class_of(to) == TypeClass::signed_integer;
  return builder.CreateIntrinsic(type, to_signed ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat, {value});
}

}  // namespace

Value cast(Builder& builder, const Value& value, DType from, DType to) {
  Value result;
  for (llvm::Value* part : value) result.push_back(convert(builder, part, ir::part_type(from), ir::part_type(to)));
  result.resize(part_count(to), llvm::Constant::getNullValue(result[0]->getType()));
  return result;
}

}  // namespace ricci::cpu
