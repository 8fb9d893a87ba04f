#include "codegen/cpu/value.hpp"

#include "codegen/cpu/parts.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cpu {
namespace {

using ir::TypeClass;

llvm::Value* address(Builder& builder, const Elements& elements, unsigned element, std::size_t part) {
  if (elements.dynamic_stride != nullptr) {
    llvm::Value* first = advance(builder, elements.pointer, elements.type, elements.dynamic_stride, element);
    return address(builder, {elements.type, first}, 0, part);
  }
  const auto parts = static_cast<std::int64_t>(part_count(elements.type));
  return advance(builder, elements.pointer, ir::part_type(elements.type), builder.getInt64(1),
                 element * elements.stride * parts + static_cast<std::int64_t>(part));
}

bool is_dense(const Elements& elements) { return elements.stride == 1 || elements.stride == -1; }

/// Where an element of a dense run lies, counted from the lowest address. The mapping is its own inverse.
unsigned dense_position(const Elements& elements, unsigned element) {
  return elements.stride > 0 ? element : elements.count - 1 - element;
}

llvm::Value* dense_address(Builder& builder, const Elements& elements) {
  return address(builder, elements, dense_position(elements, 0), 0);
}

Value load_dense(Builder& builder, const Elements& elements, unsigned lanes) {
  const auto parts = static_cast<unsigned>(part_count(elements.type));
  llvm::Type* type = llvm::FixedVectorType::get(lane_type(builder, elements.type), elements.count * parts);
  llvm::Value* whole =
      builder.CreateAlignedLoad(type, dense_address(builder, elements), llvm::Align(elements.alignment));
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

/// Scalar loads are about as fast as the gather instructions, and exist for every type and processor.
Value load_apart(Builder& builder, const Elements& elements, unsigned lanes) {
  llvm::Type* type = lane_type(builder, elements.type);
  Value value;
  for (std::size_t part = 0; part < part_count(elements.type); ++part) {
    const auto element = [&](unsigned lane) {
      return builder.CreateAlignedLoad(type, address(builder, elements, lane, part), llvm::Align(elements.alignment));
    };
    if (elements.stride == 0) {
      value.push_back(builder.CreateVectorSplat(lanes, element(0)));
      continue;
    }
    llvm::Value* vector = llvm::PoisonValue::get(llvm::FixedVectorType::get(type, lanes));
    for (unsigned lane = 0; lane < elements.count; ++lane) {
      vector = builder.CreateInsertElement(vector, element(lane), lane);
    }
    value.push_back(vector);
  }
  return value;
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
  builder.CreateAlignedStore(whole, dense_address(builder, elements), llvm::Align(elements.alignment));
}

void store_apart(Builder& builder, const Elements& elements, const Value& value) {
  for (unsigned lane = 0; lane < elements.count; ++lane) {
    for (std::size_t part = 0; part < value.size(); ++part) {
      llvm::Value* element = builder.CreateExtractElement(value[part], lane);
      builder.CreateAlignedStore(element, address(builder, elements, lane, part), llvm::Align(elements.alignment));
    }
  }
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

llvm::Value* advance(Builder& builder, llvm::Value* pointer, DType type, llvm::Value* index, std::int64_t stride) {
  if (stride == 0 || index == builder.getInt64(0)) return pointer;
  const std::int64_t step = stride * static_cast<std::int64_t>(size_of(type));
  return builder.CreateGEP(builder.getInt8Ty(), pointer, builder.CreateMul(index, builder.getInt64(step)));
}

Value load(Builder& builder, const Elements& elements, unsigned lanes) {
  const Value value = is_dense(elements) ? load_dense(builder, elements, lanes) : load_apart(builder, elements, lanes);
  // In memory, any byte but 0 is true.
  return elements.type == DType::boolean ? cast(builder, value, DType::u8, DType::boolean) : value;
}

void store(Builder& builder, const Elements& elements, const Value& value) {
  (is_dense(elements) ? store_dense : store_apart)(builder, elements, value);
}

}  // namespace ricci::cpu
