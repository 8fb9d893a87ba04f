// Ricci's scalars as LLVM vectors: constants, functions, loads and stores.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/ir/scalar.hpp"
#include "ricci/dtype.hpp"

namespace ricci::cpu {

using Builder = llvm::IRBuilder<>;

/// One vector, or for a complex type the vectors of its real and imaginary parts. The number of lanes is a power of
/// two. A bool is a byte that holds 0 or 1, and a 16-bit float is its bits.
using Value = std::vector<llvm::Value*>;

using Values = std::vector<Value>;

/// The type of one lane of one part.
llvm::Type* lane_type(Builder& builder, DType type);

unsigned lanes_of(const Value& value);

Value constant(Builder& builder, const ir::Constant& number, DType type, unsigned lanes);

/// A call that works in `type`, of any function but `cast` and `require`. LLVM gets no liberty with floats, so a lane
/// of the result depends only on that lane of the arguments, wherever the call stands.
Value apply(Builder& builder, ir::Function function, DType type, std::span<const Value> arguments);

/// `a * b + c` of floats. A processor that can fuse the two does so everywhere, and any other does so nowhere.
llvm::Value* multiply_add(Builder& builder, llvm::Value* a, llvm::Value* b, llvm::Value* c);

/// One step of a sum of products, in any type.
Value add_product(Builder& builder, DType type, const Value& a, const Value& b, const Value& total);

Value cast(Builder& builder, const Value& value, DType from, DType to);

/// Lane `i` of the result is lane `picks[i]` of `first` followed by `second`.
Value shuffle(Builder& builder, const Value& first, const Value& second, llvm::ArrayRef<int> picks);

/// The elements in memory that the lanes of a value stand for.
struct Elements {
  DType type = DType::f32;
  llvm::Value* pointer = nullptr;
  std::size_t alignment = 1;  ///< Of each part of each element.
  std::int64_t stride = 0;
  unsigned count = 1;
  llvm::Value* dynamic_stride = nullptr;  ///< If set, `stride` is only typical, and is not 0, 1 or -1.
  llvm::Value* offsets = nullptr;  ///< If set, it points to an i64 for each element, which takes the stride's place.
  llvm::Value* limit = nullptr;    ///< If set, only this many of them exist: from 1 to `count`.
};

/// A bit for each lane, which is set below the limit.
llvm::Value* lanes_below(Builder& builder, llvm::Value* limit, unsigned lanes);

/// Entry `index` of a table of i64.
llvm::Value* look_up(Builder& builder, llvm::Value* table, llvm::Value* index);

/// `pointer` moved by `index` times `stride` elements.
llvm::Value* advance(Builder& builder, llvm::Value* pointer, DType type, llvm::Value* index, std::int64_t stride);

/// Touches no memory but the elements'. The lanes past their count hold poison.
Value load(Builder& builder, const Elements& elements, unsigned lanes);

/// Writes the value's first lanes.
void store(Builder& builder, const Elements& elements, const Value& value);

/// The elements, and then their next neighbours in memory, `count` values in all. Each lane's neighbours are read at
/// once and transposed in registers. The count is a power of two.
Values load_neighbours(Builder& builder, const Elements& elements, unsigned count, unsigned lanes);
void store_neighbours(Builder& builder, const Elements& elements, const Values& values);

}  // namespace ricci::cpu
