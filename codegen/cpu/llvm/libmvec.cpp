#include "codegen/cpu/llvm/libmvec.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "codegen/cpu/llvm/control.hpp"
#include "codegen/cpu/llvm/library.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cpu {
namespace {

using F = ir::Function;
using Vector = llvm::Value*;

constexpr std::array functions = {F::log, F::log2, F::log10, F::log1p, F::expm1, F::sin, F::cos, F::erf, F::erfc};

/// By the x86-64 vector function ABI.
std::string symbol_of(F function, DType type, std::int64_t vector_bytes) {
  const char instruction_set = vector_bytes == 64 ? 'e' : vector_bytes == 32 ? 'd' : 'b';
  return fmt::format("_ZGV{}N{}v_{}{}", instruction_set, vector_bytes / size_of(type), ir::name_of(function),
                     type == DType::f32 ? "f" : "");
}

class Caller {
 public:
  Caller(Builder& builder, std::int64_t vector_bytes) : builder_(builder), vector_bytes_(vector_bytes) {}

  /// A register at a time. One with too few lanes repeats them.
  Vector call(F function, DType type, Vector argument) const {
    const unsigned lanes = lanes_of({argument});
    const auto width = static_cast<unsigned>(vector_bytes_ / size_of(type));
    llvm::Type* full = llvm::FixedVectorType::get(lane_type(builder_, type), width);
    const llvm::FunctionCallee callee = builder_.GetInsertBlock()->getModule()->getOrInsertFunction(
        symbol_of(function, type, vector_bytes_), full, full);
    Value results;
    for (unsigned first = 0; first < lanes; first += width) {
      std::vector<int> picks(width);
      for (unsigned lane = 0; lane < width; ++lane) picks[lane] = static_cast<int>((first + lane) % lanes);
      llvm::CallInst* result = builder_.CreateCall(callee, {builder_.CreateShuffleVector(argument, picks)});
      result->setDoesNotThrow();
      results.push_back(result);
    }
    return lanes > width ? llvm::concatenateVectors(builder_, results)
                         : builder_.CreateShuffleVector(results[0], llvm::createSequentialMask(0, lanes, 0));
  }

  /// In f64, since erfc would magnify the rounding of its argument.
  Value narrow_gelu(const Value& argument) const {
    Vector x = cast(builder_, argument, DType::f32, DType::f64)[0];
    Vector tail = call(F::erfc, DType::f64, builder_.CreateFMul(x, number(x, -std::numbers::sqrt2 / 2)));
    // At minus infinity the product would be NaN.
    Vector factor = builder_.CreateSelect(builder_.CreateFCmpOLT(x, number(x, -40)), number(x, -40), x);
    Vector half = builder_.CreateFMul(factor, number(x, 0.5));
    return cast(builder_, {builder_.CreateFMul(half, tail)}, DType::f64, DType::f32);
  }

  /// The plain formula serves unless its size leaves the range, or its angle is not finite. Each lane chooses for
  /// itself, since the library rounds in another way.
  Value complex_exp(DType type, const Value& z) const {
    const DType part = ir::part_type(type);
    const Value turn{call(F::cos, part, z[1]), call(F::sin, part, z[1])};
    Vector size = apply(builder_, F::exp, part, Values{{z[0]}})[0];
    const Value plain{builder_.CreateFMul(size, turn[0]), builder_.CreateFMul(size, turn[1])};
    Vector is_plain = builder_.CreateAnd(Value{is_within(z[0], 80), is_within(z[1], 1e30)});
    return choose(builder_, builder_.CreateAndReduce(is_plain), [&](bool are_all_plain) {
      if (are_all_plain) return Value(plain);
      return apply(builder_, F::select, type,
                   Values{{is_plain}, plain, call_library(builder_, F::exp, type, Values{z})});
    });
  }

 private:
  static Vector number(Vector like, double value) { return llvm::ConstantFP::get(like->getType(), value); }

  Vector is_within(Vector x, double limit) const {
    return builder_.CreateFCmpOLT(builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x), number(x, limit));
  }

  Builder& builder_;
  std::int64_t vector_bytes_;
};

}  // namespace

std::vector<std::string> libmvec_symbols(std::int64_t vector_bytes) {
  std::vector<std::string> symbols;
  for (const DType type : {DType::f32, DType::f64}) {
    for (const F function : functions) symbols.push_back(symbol_of(function, type, vector_bytes));
  }
  return symbols;
}

std::optional<Value> call_libmvec(Builder& builder, F function, DType type, const Value& argument, unsigned count,
                                  std::int64_t vector_bytes) {
  // What lies in the other lanes must not choose the path, or the bits would differ from run to run.
  const auto defined = [&] {
    std::vector<int> picks(lanes_of(argument));
    std::iota(picks.begin(), picks.begin() + count, 0);
    return shuffle(builder, argument, argument, picks);
  };
  const Caller caller(builder, vector_bytes);
  if (ir::class_of(type) == ir::TypeClass::complex && function == F::exp) return caller.complex_exp(type, defined());
  if (type == DType::f32 && function == F::gelu) return caller.narrow_gelu(defined());
  if (ir::class_of(type) != ir::TypeClass::floating || std::ranges::count(functions, function) == 0) return {};
  return Value{caller.call(function, type, defined()[0])};
}

}  // namespace ricci::cpu
