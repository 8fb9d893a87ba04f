#include "codegen/cpu/llvm/complex.hpp"

#include "codegen/cpu/llvm/control.hpp"
#include "codegen/cpu/llvm/guarded.hpp"
#include "codegen/cpu/llvm/library.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cpu {
namespace {

/// What the plain formula gives, and a bit for each lane in which that is right.
struct Attempt {
  Value value;
  llvm::Value* holds;
};

class PlainFormulas {
 public:
  PlainFormulas(Builder& builder, DType type)
      : builder_(builder), type_(type), moderate_(type == DType::c64 ? 0x1p48 : 0x1p480) {}

  Attempt modulus(const Value& z) const {
    llvm::Value* norm = norm_of(z);
    return {
        {builder_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, norm)},
        builder_.CreateOr(Value{is_within(norm, moderate_ * moderate_), builder_.CreateIsNull(bits_of(size_of(z)))})};
  }

  Attempt reciprocal(const Value& z) const {
    llvm::Value* norm = norm_of(z);
    llvm::Value* scale = builder_.CreateFDiv(number(norm, 1), norm);
    return {{builder_.CreateFMul(z[0], scale), builder_.CreateFMul(builder_.CreateFNeg(z[1]), scale)},
            is_within(norm, moderate_ * moderate_)};
  }

  Attempt quotient(const Value& a, const Value& b) const {
    llvm::Value* norm = call(ir::Function::abs2, {b})[0];  // Rounded as the product is, so that z/z is 1.
    llvm::Value* size = size_of(a);
    const Value above = call(ir::Function::multiply, {a, call(ir::Function::conj, {b})});
    llvm::Value* suits = builder_.CreateOr(Value{is_within(size, moderate_), builder_.CreateIsNull(bits_of(size))});
    return {{builder_.CreateFDiv(above[0], norm), builder_.CreateFDiv(above[1], norm)},
            builder_.CreateAnd(suits, is_within(norm, moderate_ * moderate_))};
  }

 private:
  static llvm::Value* number(llvm::Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }

  Value call(ir::Function function, const Values& arguments) const {
    return apply(builder_, function, type_, arguments);
  }

  llvm::Value* norm_of(const Value& z) const {
    return multiply_add(builder_, z[0], z[0], builder_.CreateFMul(z[1], z[1]));
  }

  llvm::Value* size_of(const Value& z) const {
    const Value parts{builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, z[0]),
                      builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, z[1])};
    return builder_.CreateFAdd(parts[0], parts[1]);
  }

  llvm::Value* bits_of(llvm::Value* x) const {
    return builder_.CreateBitCast(x, llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(x->getType())));
  }

  llvm::Value* is_within(llvm::Value* x, double limit) const {
    return builder_.CreateAnd(
        Value{builder_.CreateFCmpOGT(x, number(x, 1 / limit)), builder_.CreateFCmpOLT(x, number(x, limit))});
  }

  Builder& builder_;
  DType type_;
  double moderate_;  ///< A product of two numbers within this factor of 1 is a normal number, as is its rounding error.
};

}  // namespace

std::optional<Value> from_norm(Builder& builder, ir::Function function, DType type, std::span<const Value> arguments,
                               unsigned count, llvm::Value* limit) {
  using enum ir::Function;
  if (ir::class_of(type) != ir::TypeClass::complex || (function != divide && function != rcp && function != abs)) {
    return {};
  }
  const PlainFormulas formulas(builder, type);
  const Attempt attempt = function == divide ? formulas.quotient(arguments[0], arguments[1])
                          : function == rcp  ? formulas.reciprocal(arguments[0])
                                             : formulas.modulus(arguments[0]);
  llvm::Value* fails = first_lanes(builder, builder.CreateNot(attempt.holds), count, limit);
  return seldom(builder, builder.CreateOrReduce(fails), {attempt.value}, [&](const Values& plain) {
    const Value careful = call_library(builder, function, type, arguments, Use::seldom);
    return Values{apply(builder, select, type, Values{{fails}, careful, plain[0]})};
  })[0];
}

}  // namespace ricci::cpu
