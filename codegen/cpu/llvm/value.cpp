#include "codegen/cpu/llvm/value.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <numeric>

#include "codegen/cpu/llvm/parts.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cpu {
namespace {

using ir::TypeClass;

/// The last element stands in for those past the limit.
llvm::Value* address(Builder& builder, const Elements& elements, unsigned element, std::size_t part = 0) {
  llvm::Value* index = builder.getInt64(element);
  if (elements.limit != nullptr && element > 0) {
    llvm::Value* last = builder.CreateSub(elements.limit, builder.getInt64(1));
    index = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, index, last);
  }

  llvm::Value* offset = nullptr;
  if (elements.offsets != nullptr) {
    offset = look_up(builder, elements.offsets, index);
  } else {
    offset =
        builder.CreateMul(index, elements.dynamic_stride ? elements.dynamic_stride : builder.getInt64(elements.stride));
  }
  llvm::Value* first = advance(builder, elements.pointer, elements.type, offset, 1);
  return advance(builder, first, ir::part_type(elements.type), builder.getInt64(part), 1);
}

bool is_dense(const Elements& elements) {
  return elements.stride == 1 || (elements.stride == -1 && elements.limit == nullptr);
}

/// A bit for each number of a dense run, which is set if it lies below the limit.
llvm::Value* dense_mask(Builder& builder, const Elements& elements) {
  const auto parts = static_cast<unsigned>(part_count(elements.type));
  return lanes_below(builder, builder.CreateMul(elements.limit, builder.getInt64(parts)), elements.count * parts);
}

/// Where an element of a dense run lies, counted from the lowest address. The mapping is its own inverse.
unsigned dense_position(const Elements& elements, unsigned element) {
  return elements.stride > 0 ? element : elements.count - 1 - element;
}

llvm::Value* dense_address(Builder& builder, const Elements& elements) {
  return address(builder, elements, dense_position(elements, 0));
}

Value load_dense(Builder& builder, const Elements& elements, unsigned lanes) {
  const auto parts = static_cast<unsigned>(part_count(elements.type));
  llvm::Type* type = llvm::FixedVectorType::get(lane_type(builder, elements.type), elements.count * parts);
  llvm::Value* first = dense_address(builder, elements);
  const llvm::Align alignment(elements.alignment);
  llvm::Value* whole = nullptr;
  if (elements.limit == nullptr) {
    whole = builder.CreateAlignedLoad(type, first, alignment);
  } else {
    whole = builder.CreateMaskedLoad(type, first, alignment, dense_mask(builder, elements),
                                     llvm::Constant::getNullValue(type));
  }
  if (parts == 1 && elements.stride == 1 && elements.count == lanes) return {whole};
  Value value;
  for (unsigned part = 0; part < parts; ++part) {
    std::vector<int> picks(lanes, llvm::PoisonMaskElem);
    for (unsigned lane = 0; lane < elements.count; ++lane) {
      picks[lane] = static_cast<int>(dense_position(elements, lane) * parts + part);
    }
    value.push_back(builder.CreateShuffleVector(whole, picks));
  }
  return value;
}

/// Transposes, side by side, the squares that a power-of-two number of vectors form. Where a side is 16 bytes, each
/// shuffle is one instruction on every processor.
Value transpose_squares(Builder& builder, Value rows) {
  const std::size_t side = rows.size();
  const unsigned lanes = lanes_of(rows);
  for (std::size_t round = 1; round < side; round *= 2) {
    Value zipped;
    for (std::size_t row = 0; row < side; ++row) {
      std::vector<int> picks(lanes);
      for (unsigned lane = 0; lane < lanes; ++lane) {
        picks[lane] = static_cast<int>(lane % 2 * lanes + lane / side * side + row % 2 * side / 2 + lane % side / 2);
      }
      zipped.push_back(builder.CreateShuffleVector(rows[row / 2], rows[row / 2 + side / 2], picks));
    }
    rows = std::move(zipped);
  }
  return rows;
}

llvm::Value* some_lanes(Builder& builder, llvm::Value* vector, unsigned first, unsigned count, unsigned padding = 0) {
  if (count == lanes_of({vector}) && padding == 0) return vector;
  return builder.CreateShuffleVector(vector, llvm::createSequentialMask(first, count, padding));
}

/// Whether the elements and their next neighbours fill a run of memory, so that whole vectors can move them.
bool are_interleaved(const Elements& elements, std::size_t count, unsigned lanes) {
  return count == 2 && elements.stride == 2 && part_count(elements.type) == 1 && elements.limit == nullptr &&
         elements.dynamic_stride == nullptr && elements.offsets == nullptr && elements.count == lanes;
}

/// Vector `i` has the `i`th number from each element on. Plain loads are about as fast as the gather instructions, and
/// exist for every type and processor.
Value load_transposed(Builder& builder, const Elements& elements, unsigned side, unsigned lanes) {
  llvm::Type* type = llvm::FixedVectorType::get(lane_type(builder, elements.type), side);
  std::vector<std::vector<llvm::Value*>> pieces(side);
  for (unsigned lane = 0; lane < std::max(lanes, side); ++lane) {
    llvm::Value* piece = llvm::PoisonValue::get(type);
    if (lane < elements.count) {
      piece = builder.CreateAlignedLoad(type, address(builder, elements, lane), llvm::Align(elements.alignment));
    }
    pieces[lane % side].push_back(piece);
  }
  Value rows;
  for (const auto& row : pieces) rows.push_back(row.size() == 1 ? row[0] : llvm::concatenateVectors(builder, row));
  Value vectors = transpose_squares(builder, std::move(rows));
  for (llvm::Value*& vector : vectors) vector = some_lanes(builder, vector, 0, lanes);
  return vectors;
}

Value load_apart(Builder& builder, const Elements& elements, unsigned lanes) {
  llvm::Type* type = lane_type(builder, elements.type);
  const auto number = [&](unsigned lane, std::size_t part) {
    return builder.CreateAlignedLoad(type, address(builder, elements, lane, part), llvm::Align(elements.alignment));
  };
  const auto parts = static_cast<unsigned>(part_count(elements.type));
  Value value;
  if (elements.stride == 0 || lanes == 1) {
    for (unsigned part = 0; part < parts; ++part) value.push_back(builder.CreateVectorSplat(lanes, number(0, part)));
    return value;
  }
  if (parts > 1) return load_transposed(builder, elements, parts, lanes);
  llvm::Value* vector = llvm::PoisonValue::get(llvm::FixedVectorType::get(type, lanes));
  for (unsigned lane = 0; lane < elements.count; ++lane) {
    vector = builder.CreateInsertElement(vector, number(lane, 0), lane);
  }
  return {vector};
}

void store_dense(Builder& builder, const Elements& elements, const Value& value) {
  const unsigned lanes = lanes_of(value);
  std::vector<int> picks;
  for (unsigned position = 0; position < elements.count; ++position) {
    for (unsigned part = 0; part < value.size(); ++part) {
      picks.push_back(static_cast<int>(part * lanes + dense_position(elements, position)));
    }
  }
  const bool in_order = value.size() == 1 && elements.stride == 1 && elements.count == lanes;
  llvm::Value* whole = in_order ? value[0] : builder.CreateShuffleVector(value.front(), value.back(), picks);
  llvm::Value* first = dense_address(builder, elements);
  if (elements.limit == nullptr) {
    builder.CreateAlignedStore(whole, first, llvm::Align(elements.alignment));
  } else {
    builder.CreateMaskedStore(whole, first, llvm::Align(elements.alignment), dense_mask(builder, elements));
  }
}

void store_apart(Builder& builder, const Elements& elements, Value vectors) {
  const auto side = static_cast<unsigned>(vectors.size());
  const unsigned lanes = lanes_of(vectors);
  for (llvm::Value*& vector : vectors) vector = some_lanes(builder, vector, 0, lanes, std::max(lanes, side) - lanes);
  const Value rows = transpose_squares(builder, std::move(vectors));
  for (unsigned turn = 0; turn < elements.count; ++turn) {
    // Lanes past a limit write the last element, so its own lane must come after them.
    const unsigned lane = elements.limit == nullptr ? turn : elements.count - 1 - turn;
    llvm::Value* row = rows[lane % side];
    llvm::Value* piece =
        side == 1 ? builder.CreateExtractElement(row, lane) : some_lanes(builder, row, lane / side * side, side);
    builder.CreateAlignedStore(piece, address(builder, elements, lane), llvm::Align(elements.alignment));
  }
}

/// In memory, any byte but 0 is true.
Value as_loaded(Builder& builder, const Value& value, DType type) {
  return type == DType::boolean ? cast(builder, value, DType::u8, DType::boolean) : value;
}

}  // namespace

llvm::Type* lane_type(Builder& builder, DType type) {
  const DType part = ir::part_type(type);
  if (part == DType::f32) return builder.getFloatTy();
  if (part == DType::f64) return builder.getDoubleTy();
  return builder.getIntNTy(static_cast<unsigned>(8 * size_of(part)));
}

unsigned lanes_of(const Value& value) {
  return llvm::cast<llvm::FixedVectorType>(value[0]->getType())->getNumElements();
}

Value constant(Builder& builder, const ir::Constant& number, DType type, unsigned lanes) {
  if (const auto* integer = std::get_if<std::int64_t>(&number.value)) {
    const Value wide{builder.CreateVectorSplat(lanes, builder.getInt64(*integer))};
    return cast(builder, wide, DType::i64, type);
  }
  const auto parts = std::get<std::complex<double>>(number.value);
  const auto splat = [&](double part) {
    return builder.CreateVectorSplat(lanes, llvm::ConstantFP::get(builder.getDoubleTy(), part));
  };
  if (ir::class_of(type) != TypeClass::complex) return cast(builder, {splat(parts.real())}, DType::f64, type);
  return cast(builder, {splat(parts.real()), splat(parts.imag())}, DType::c128, type);
}

Value shuffle(Builder& builder, const Value& first, const Value& second, llvm::ArrayRef<int> picks) {
  Value value;
  for (std::size_t part = 0; part < first.size(); ++part) {
    value.push_back(builder.CreateShuffleVector(first[part], second[part], picks));
  }
  return value;
}

llvm::Value* lanes_below(Builder& builder, llvm::Value* limit, unsigned lanes) {
  std::vector<std::uint32_t> numbers(lanes);
  std::iota(numbers.begin(), numbers.end(), 0);
  return builder.CreateICmpSLT(llvm::ConstantDataVector::get(builder.getContext(), numbers),
                               builder.CreateVectorSplat(lanes, builder.CreateTrunc(limit, builder.getInt32Ty())));
}

llvm::Value* look_up(Builder& builder, llvm::Value* table, llvm::Value* index) {
  return builder.CreateLoad(builder.getInt64Ty(), advance(builder, table, DType::i64, index, 1), "offset");
}

llvm::Value* advance(Builder& builder, llvm::Value* pointer, DType type, llvm::Value* index, std::int64_t stride) {
  if (stride == 0 || index == builder.getInt64(0)) return pointer;
  const std::int64_t step = stride * static_cast<std::int64_t>(size_of(type));
  return builder.CreateGEP(builder.getInt8Ty(), pointer, builder.CreateMul(index, builder.getInt64(step)));
}

Value load(Builder& builder, const Elements& elements, unsigned lanes) {
  return as_loaded(builder, (is_dense(elements) ? load_dense : load_apart)(builder, elements, lanes), elements.type);
}

void store(Builder& builder, const Elements& elements, const Value& value) {
  if (is_dense(elements)) {
    store_dense(builder, elements, value);
  } else {
    store_apart(builder, elements, value);
  }
}

Values load_neighbours(Builder& builder, const Elements& elements, unsigned count, unsigned lanes) {
  if (count == 1) return {load(builder, elements, lanes)};
  if (are_interleaved(elements, count, lanes)) {
    const Value both = load(builder, {elements.type, elements.pointer, elements.alignment, 1, 2 * lanes}, 2 * lanes);
    return {shuffle(builder, both, both, llvm::createStrideMask(0, 2, lanes)),
            shuffle(builder, both, both, llvm::createStrideMask(1, 2, lanes))};
  }
  const auto parts = static_cast<unsigned>(part_count(elements.type));
  const Value vectors = load_transposed(builder, elements, count * parts, lanes);
  Values values;
  for (auto first = vectors.begin(); first != vectors.end(); first += parts) {
    values.push_back(as_loaded(builder, {first, first + parts}, elements.type));
  }
  return values;
}

void store_neighbours(Builder& builder, const Elements& elements, const Values& values) {
  if (values.size() == 1) {
    store(builder, elements, values.front());
    return;
  }
  if (const unsigned lanes = lanes_of(values[0]); are_interleaved(elements, values.size(), lanes)) {
    store(builder, {elements.type, elements.pointer, elements.alignment, 1, 2 * lanes},
          shuffle(builder, values[0], values[1], llvm::createInterleaveMask(lanes, 2)));
    return;
  }
  Value vectors;
  for (const Value& value : values) vectors.insert(vectors.end(), value.begin(), value.end());
  store_apart(builder, elements, std::move(vectors));
}

}  // namespace ricci::cpu
