// The scalar functions as vector instructions. Any that has no form here is a call to the library.
#include <llvm/IR/Constants.h>

#include <cstdint>
#include <limits>
#include <optional>

#include "codegen/cpu/llvm/exponential.hpp"
#include "codegen/cpu/llvm/library.hpp"
#include "codegen/cpu/llvm/value.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cpu {
namespace {

using F = ir::Function;
using Arguments = std::span<const Value>;
using Vector = llvm::Value*;
using ir::TypeClass;
namespace intrinsic = llvm::Intrinsic;

constexpr std::uint32_t middle_key = 0x80000000;

Vector zero_like(Vector vector) { return llvm::Constant::getNullValue(vector->getType()); }
Vector float_like(Vector vector, double number) { return llvm::ConstantFP::get(vector->getType(), number); }
Vector integer_like(Vector vector, std::int64_t number) {
  return llvm::ConstantInt::getSigned(vector->getType(), number);
}

llvm::Type* with_bits(Vector vector, unsigned bits) {
  return vector->getType()->getWithNewType(llvm::Type::getIntNTy(vector->getContext(), bits));
}

Vector to_bool(Builder& builder, Vector mask) { return builder.CreateZExt(mask, with_bits(mask, 8)); }

std::optional<llvm::CmpInst::Predicate> predicate_of(F function, TypeClass kind) {
  using P = llvm::CmpInst;
  const auto pick = [&](P::Predicate floating, P::Predicate with_sign, P::Predicate without) {
    return kind == TypeClass::floating ? floating : kind == TypeClass::signed_integer ? with_sign : without;
  };
  // clang-format off
  switch (function) {
    case F::less: return pick(P::FCMP_OLT, P::ICMP_SLT, P::ICMP_ULT);
    case F::less_equal: return pick(P::FCMP_OLE, P::ICMP_SLE, P::ICMP_ULE);
    case F::greater: return pick(P::FCMP_OGT, P::ICMP_SGT, P::ICMP_UGT);
    case F::greater_equal: return pick(P::FCMP_OGE, P::ICMP_SGE, P::ICMP_UGE);
    case F::equal: return pick(P::FCMP_OEQ, P::ICMP_EQ, P::ICMP_EQ);
    case F::not_equal: return pick(P::FCMP_UNE, P::ICMP_NE, P::ICMP_NE);
    default: return std::nullopt;
  }
  // clang-format on
}

/// `//`, `%` or `fmod` of integers. A divisor of 0, or of -1 under the least integer, would trap, and is replaced by 1.
Vector divide_integers(Builder& builder, F function, bool is_signed, Vector a, Vector b) {
  const auto defined = [&](Vector value) {
    return llvm::isa<llvm::Constant>(value) ? value : builder.CreateFreeze(value);
  };
  a = defined(a);
  b = defined(b);
  Vector by_unit = builder.CreateIsNull(b);
  if (is_signed) by_unit = builder.CreateOr(by_unit, builder.CreateICmpEQ(b, integer_like(b, -1)));
  Vector divisor = builder.CreateSelect(by_unit, integer_like(b, 1), b);
  Vector quotient = is_signed ? builder.CreateSDiv(a, divisor) : builder.CreateUDiv(a, divisor);
  Vector rest = builder.CreateSub(a, builder.CreateMul(quotient, divisor));
  if (is_signed && function != F::fmod) {
    Vector differs_in_sign = builder.CreateIsNeg(builder.CreateXor(rest, b));
    Vector rounded_up = builder.CreateAnd(differs_in_sign, builder.CreateIsNotNull(rest));
    quotient = builder.CreateSub(quotient, builder.CreateZExt(rounded_up, a->getType()));
    Vector wrapped = builder.CreateAdd(rest, b);
    rest = builder.CreateSelect(rounded_up, wrapped, rest);
  }
  return function == F::floor_divide ? builder.CreateSelect(by_unit, builder.CreateMul(a, b), quotient) : rest;
}

/// Also for bools. Null if the function has no form here.
Vector on_integers(Builder& builder, F function, TypeClass kind, const Value& x) {
  const bool is_signed = kind == TypeClass::signed_integer;
  const auto binary = [&](intrinsic::ID with_sign, intrinsic::ID without, Vector a, Vector b) {
    return builder.CreateBinaryIntrinsic(is_signed ? with_sign : without, a, b);
  };
  const auto min = [&](Vector a, Vector b) { return binary(intrinsic::smin, intrinsic::umin, a, b); };
  const auto max = [&](Vector a, Vector b) { return binary(intrinsic::smax, intrinsic::umax, a, b); };
  // clang-format off
  switch (function) {
    case F::add: return kind == TypeClass::boolean ? builder.CreateOr(x[0], x[1]) : builder.CreateAdd(x[0], x[1]);
    case F::multiply: return kind == TypeClass::boolean ? builder.CreateAnd(x[0], x[1]) : builder.CreateMul(x[0], x[1]);
    case F::subtract: return builder.CreateSub(x[0], x[1]);
    case F::fma: return builder.CreateAdd(builder.CreateMul(x[0], x[1]), x[2]);
    case F::neg: return builder.CreateNeg(x[0]);
    case F::abs: return is_signed ? max(x[0], builder.CreateNeg(x[0])) : x[0];
    case F::abs2: return builder.CreateMul(x[0], x[0]);
    case F::sign: return min(is_signed ? max(x[0], integer_like(x[0], -1)) : x[0], integer_like(x[0], 1));
    case F::logical_not: return builder.CreateXor(x[0], 1);
    case F::min: return min(x[0], x[1]);
    case F::max: return max(x[0], x[1]);
    case F::floor_divide: case F::modulo: case F::fmod:
      return divide_integers(builder, function, is_signed, x[0], x[1]);
    case F::ceil: case F::floor: case F::trunc: case F::round: case F::rint: return x[0];
    case F::isnan: case F::isinf: return llvm::Constant::getNullValue(with_bits(x[0], 8));
    case F::order_key:
      return builder.CreateXor(builder.CreateIntCast(x[0], with_bits(x[0], 32), is_signed), is_signed ? middle_key : 0);
    default: return nullptr;
  }
  // clang-format on
}

Vector float_sign(Builder& builder, Vector value) {
  Vector unit = builder.CreateBinaryIntrinsic(intrinsic::copysign, float_like(value, 1), value);
  Vector otherwise = builder.CreateFAdd(value, zero_like(value));  // NaN or +0.
  return builder.CreateSelect(builder.CreateFCmpONE(value, zero_like(value)), unit, otherwise);
}

Vector float_key(Builder& builder, Vector value) {
  Vector bits = builder.CreateBitCast(value, with_bits(value, 32));
  const Value choices{builder.CreateNeg(bits), builder.CreateOr(bits, middle_key)};
  Vector key = builder.CreateSelect(builder.CreateIsNeg(bits), choices[0], choices[1]);
  return builder.CreateSelect(builder.CreateFCmpUNO(value, value), zero_like(key), key);
}

/// Null if the function has no form here.
Vector on_floats(Builder& builder, F function, DType type, const Value& x) {
  const auto call = [&](intrinsic::ID name) { return builder.CreateIntrinsic(x[0]->getType(), name, x); };
  const double infinity = std::numeric_limits<double>::infinity();
  // clang-format off
  switch (function) {
    case F::add: return builder.CreateFAdd(x[0], x[1]);
    case F::subtract: return builder.CreateFSub(x[0], x[1]);
    case F::multiply: return builder.CreateFMul(x[0], x[1]);
    case F::divide: return builder.CreateFDiv(x[0], x[1]);
    case F::fma: return call(intrinsic::fma);
    case F::neg: return builder.CreateFNeg(x[0]);
    case F::abs: return call(intrinsic::fabs);
    case F::abs2: return builder.CreateFMul(x[0], x[0]);
    case F::sign: return float_sign(builder, x[0]);
    case F::copysign: return call(intrinsic::copysign);
    case F::rcp: return builder.CreateFDiv(float_like(x[0], 1), x[0]);
    case F::sqrt: return call(intrinsic::sqrt);
    case F::rsqrt: return builder.CreateFDiv(float_like(x[0], 1), call(intrinsic::sqrt));
    case F::exp: case F::sigmoid: case F::swish: case F::tanh: return from_exponential(builder, function, x[0]);
    // LLVM calls the C library for these, and makes one `sincos` of the two.
    case F::sin: return call(intrinsic::sin);
    case F::cos: return call(intrinsic::cos);
    case F::min: return call(intrinsic::minimum);
    case F::max: return call(intrinsic::maximum);
    case F::ceil: return call(intrinsic::ceil);
    case F::floor: return call(intrinsic::floor);
    case F::trunc: return call(intrinsic::trunc);
    case F::round: return call(intrinsic::round);
    case F::rint: return call(intrinsic::rint);
    case F::lround: case F::llround: return cast(builder, {call(intrinsic::round)}, type, DType::i64)[0];
    case F::isnan: return to_bool(builder, builder.CreateFCmpUNO(x[0], x[0]));
    case F::isinf: return to_bool(builder, builder.CreateFCmpOEQ(call(intrinsic::fabs), float_like(x[0], infinity)));
    case F::order_key: return float_key(builder, x[0]);
    default: return nullptr;
  }
  // clang-format on
}

Value on_reals(Builder& builder, F function, DType type, Arguments arguments) {
  const TypeClass kind = ir::class_of(type);
  Value x;
  for (const Value& argument : arguments) x.push_back(argument[0]);
  if (const auto predicate = predicate_of(function, kind)) {
    return {to_bool(builder, builder.CreateCmp(*predicate, x[0], x[1]))};
  }
  if (function == F::complex || function == F::conj || function == F::real) return x;
  if (function == F::imag) return {zero_like(x[0])};
  Vector result =
      kind == TypeClass::floating ? on_floats(builder, function, type, x) : on_integers(builder, function, kind, x);
  return result != nullptr ? Value{result} : call_library(builder, function, type, arguments);
}

Value multiply_complexes(Builder& builder, const Value& a, const Value& b) {
  // Braces fix the order of evaluation, and with it the text of the IR.
  const Value products{builder.CreateFMul(a[0], b[0]), builder.CreateFMul(a[1], b[1]), builder.CreateFMul(a[0], b[1]),
                       builder.CreateFMul(a[1], b[0])};
  return {builder.CreateFSub(products[0], products[1]), builder.CreateFAdd(products[2], products[3])};
}

Value multiply_add_complexes(Builder& builder, const Value& a, const Value& b, const Value& c) {
  const auto step = [&](Vector x, Vector y, Vector sum) { return multiply_add(builder, x, y, sum); };
  const Value partial{step(a[0], b[0], c[0]), step(a[0], b[1], c[1])};
  return {step(builder.CreateFNeg(a[1]), b[1], partial[0]), step(a[1], b[0], partial[1])};
}

Value on_complexes(Builder& builder, F function, DType type, Arguments arguments) {
  const auto by_parts = [&] {
    Value results;
    for (std::size_t part = 0; part < 2; ++part) {
      std::vector<Value> parts;
      for (const Value& argument : arguments) parts.push_back({argument[part]});
      results.push_back(on_reals(builder, function, ir::part_type(type), parts)[0]);
    }
    return results;
  };
  const auto joined_by = [&](llvm::Instruction::BinaryOps operation) {
    const Value parts = by_parts();
    return Value{builder.CreateBinOp(operation, parts[0], parts[1])};
  };
  const Value& z = arguments[0];
  // clang-format off
  switch (function) {
    case F::add: case F::subtract: case F::neg: return by_parts();
    case F::multiply: return multiply_complexes(builder, z, arguments[1]);
    case F::fma: return multiply_add_complexes(builder, z, arguments[1], arguments[2]);
    case F::abs2: return joined_by(llvm::Instruction::FAdd);
    case F::equal: return joined_by(llvm::Instruction::And);
    case F::not_equal: case F::isnan: case F::isinf: return joined_by(llvm::Instruction::Or);
    case F::conj: return {z[0], builder.CreateFNeg(z[1])};
    case F::real: return {z[0]};
    case F::imag: return {z[1]};
    default: return call_library(builder, function, type, arguments);
  }
  // clang-format on
}

Value select(Builder& builder, const Value& condition, const Value& chosen, const Value& otherwise) {
  Vector mask = builder.CreateIsNotNull(condition[0]);
  Value result;
  for (std::size_t part = 0; part < chosen.size(); ++part) {
    result.push_back(builder.CreateSelect(mask, chosen[part], otherwise[part]));
  }
  return result;
}

}  // namespace

Vector multiply_add(Builder& builder, Vector a, Vector b, Vector c) {
  return builder.CreateIntrinsic(a->getType(), intrinsic::fmuladd, {a, b, c});
}

Value add_product(Builder& builder, DType type, const Value& a, const Value& b, const Value& total) {
  if (ir::class_of(type) == TypeClass::complex) return multiply_add_complexes(builder, a, b, total);
  if (ir::class_of(type) == TypeClass::floating) return {multiply_add(builder, a[0], b[0], total[0])};
  return apply(builder, F::add, type, Values{total, apply(builder, F::multiply, type, Values{a, b})});
}

Value apply(Builder& builder, F function, DType type, Arguments arguments) {
  ensure(function != F::cast && function != F::require, "casts and checks are emitted by other means");
  const auto of = [&](F inner, const std::vector<Value>& values) { return apply(builder, inner, type, values); };
  switch (function) {
    case F::fence:
      return arguments[0];
    case F::select:
      return select(builder, arguments[0], arguments[1], arguments[2]);
    case F::clamp:
      return of(F::min, {of(F::max, {arguments[0], arguments[1]}), arguments[2]});
    case F::relu:
      return of(F::max, {arguments[0], {zero_like(arguments[0][0])}});
    case F::isfinite: {
      const Value faults{of(F::isnan, {arguments[0]})[0], of(F::isinf, {arguments[0]})[0]};
      return {builder.CreateXor(builder.CreateOr(faults), 1)};
    }
    default:
      return (ir::class_of(type) == TypeClass::complex ? on_complexes : on_reals)(builder, function, type, arguments);
  }
}

}  // namespace ricci::cpu
