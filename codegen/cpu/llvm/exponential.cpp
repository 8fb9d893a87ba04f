#include "codegen/cpu/llvm/exponential.hpp"

#include <cstdint>
#include <numbers>

#include "compiler/support/fail.hpp"

namespace ricci::cpu {
namespace {

using F = ir::Function;
using Vector = llvm::Value*;

struct Precision {
  unsigned fraction_bits;
  unsigned bias;
  int degree;        ///< Of the Taylor series, for arguments up to ln(2)/2.
  double reach;      ///< Beyond this on either side, exp(x) and x exp(x) are zero or infinite.
  double ln_2_high;  ///< Short enough for its multiples to be exact.
  double ln_2_low;
};

// NOLINTBEGIN(modernize-use-std-numbers)
constexpr Precision single_precision{23, 127, 7, 120, 0x1.62e4p-1, 0x1.7f7d1cp-20};
constexpr Precision double_precision{52, 1023, 13, 760, 0x1.62e42fefa2p-1, 0x1.9ef35793c7673p-41};
// NOLINTEND(modernize-use-std-numbers)

Vector number_like(Vector vector, double number) { return llvm::ConstantFP::get(vector->getType(), number); }

const Precision& precision_of(Vector x) {
  return x->getType()->getScalarType()->isFloatTy() ? single_precision : double_precision;
}

/// `x`, or `limit` where it lies beyond that on the given side. NaN stays.
Vector limited(Builder& builder, Vector x, llvm::CmpInst::Predicate beyond, double limit) {
  return builder.CreateSelect(builder.CreateFCmp(beyond, x, number_like(x, limit)), number_like(x, limit), x);
}

/// A value of exp that is not yet rounded: (1 + excess) times two powers of two, each of which is a normal number.
struct Exponential {
  Vector excess;
  Vector first_scale;
  Vector second_scale;

  Vector times(Builder& builder, Vector factor) const {
    Vector scaled = builder.CreateFMul(multiply_add(builder, factor, excess, factor), first_scale);
    return builder.CreateFMul(scaled, second_scale);
  }
};

Exponential exponential(Builder& builder, Vector x) {
  const Precision& precision = precision_of(x);
  x = limited(builder, limited(builder, x, llvm::CmpInst::FCMP_OLT, -precision.reach), llvm::CmpInst::FCMP_OGT,
              precision.reach);

  // The sum rounds x / ln(2) to an integer, which then stands in its lowest bits.
  Vector rounder = number_like(x, 1.5 * static_cast<double>(std::uint64_t{1} << precision.fraction_bits));
  Vector rounded = multiply_add(builder, x, number_like(x, std::numbers::log2e), rounder);
  Vector doublings = builder.CreateFSub(rounded, rounder);
  Vector rest = multiply_add(builder, doublings, number_like(x, -precision.ln_2_high), x);
  rest = multiply_add(builder, doublings, number_like(x, -precision.ln_2_low), rest);

  double factorial = 1;
  for (int degree = 2; degree <= precision.degree; ++degree) factorial *= degree;
  Vector series = number_like(x, 1 / factorial);
  for (int degree = precision.degree; degree > 2; --degree) {
    factorial /= degree;
    series = multiply_add(builder, series, rest, number_like(x, 1 / factorial));
  }
  Vector excess = multiply_add(builder, builder.CreateFMul(rest, rest), series, rest);

  llvm::Type* integers = x->getType()->getWithNewType(builder.getIntNTy(x->getType()->getScalarSizeInBits()));
  Vector exponent =
      builder.CreateSub(builder.CreateBitCast(rounded, integers), builder.CreateBitCast(rounder, integers));
  Vector biased = builder.CreateAdd(exponent, llvm::ConstantInt::get(integers, 2 * precision.bias));
  Vector half = builder.CreateLShr(biased, 1);
  const auto power = [&](Vector field) {
    return builder.CreateBitCast(builder.CreateShl(field, precision.fraction_bits), x->getType());
  };
  return {excess, power(half), power(builder.CreateSub(biased, half))};
}

Vector abs(Builder& builder, Vector x) { return builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }

Vector with_sign_of(Builder& builder, Vector x, Vector size) {
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::copysign, size, x);
}

Vector times_sigmoid(Builder& builder, Vector factor, Vector x) {
  Vector one = number_like(x, 1);
  const Exponential small = exponential(builder, builder.CreateFNeg(abs(builder, x)));
  Vector share = builder.CreateFDiv(factor, builder.CreateFAdd(one, small.times(builder, one)));
  Vector tail = small.times(builder, share);
  return builder.CreateSelect(builder.CreateFCmpOLT(x, number_like(x, 0)), tail, share);
}

/// -m / (2 + m), where m = expm1(-2|x|).
Vector tanh(Builder& builder, Vector x) {
  // tanh(20) rounds to 1, and this keeps the scale a normal number.
  Vector size = limited(builder, abs(builder, x), llvm::CmpInst::FCMP_OGT, 20);
  const Exponential small = exponential(builder, builder.CreateFMul(size, number_like(x, -2)));
  Vector scale = builder.CreateFMul(small.first_scale, small.second_scale);
  Vector m = multiply_add(builder, small.excess, scale, builder.CreateFSub(scale, number_like(x, 1)));
  return with_sign_of(builder, x, builder.CreateFDiv(m, builder.CreateFAdd(m, number_like(x, 2))));
}

}  // namespace

Vector from_exponential(Builder& builder, F function, Vector x) {
  if (function == F::exp) return exponential(builder, x).times(builder, number_like(x, 1));
  if (function == F::sigmoid) return times_sigmoid(builder, number_like(x, 1), x);
  if (function == F::tanh) return tanh(builder, x);
  ensure(function == F::swish, "a function that rests on exp has a formula");
  Vector factor = abs(builder, limited(builder, x, llvm::CmpInst::FCMP_OLT, -precision_of(x).reach));
  return with_sign_of(builder, x, times_sigmoid(builder, factor, x));
}

}  // namespace ricci::cpu
