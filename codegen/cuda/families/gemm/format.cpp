#include "codegen/cuda/families/gemm/format.hpp"

#include <array>

#include "compiler/ir/types.hpp"

namespace ricci::cuda::gemm {
namespace {

using Engine = Format::Engine;

constexpr Format split = {"3 bf16 pieces", "SplitFormat", Engine::split, DType::f32, 3, 2};
constexpr Format scaled = {"2 scaled f16 pieces", "ScaledFormat<2>", Engine::scaled, DType::f32, 2, 2};
constexpr Format rounded = {"scaled f16", "ScaledFormat<1>", Engine::scaled, DType::f32, 1, 4};
constexpr Format tf32 = {"tf32", "Tf32Format", Engine::direct, DType::f32, 1, 4};
constexpr Format bf16 = {"bf16", "HalfFormat<bf16>", Engine::direct, DType::bf16, 1, 4};
constexpr Format f16 = {"f16", "HalfFormat<f16>", Engine::direct, DType::f16, 1, 4};
constexpr Format to_bf16 = {"bf16, widened in registers", "HalfFormat<bf16, 8>", Engine::widening, DType::bf16, 1, 8};
constexpr Format to_f16 = {"f16, widened in registers", "HalfFormat<f16, 8>", Engine::widening, DType::f16, 1, 8};

/// By whether the left factor is unsigned, and then the right one.
constexpr std::array<Format, 4> bytes = {
    {{"i8", "ByteFormat<ptx::Factors::i8>", Engine::direct, DType::i8, 1, 4},
     {"i8 and u8", "ByteFormat<ptx::Factors::i8_u8>", Engine::direct, DType::i8, 1, 4},
     {"u8 and i8", "ByteFormat<ptx::Factors::u8_i8>", Engine::direct, DType::u8, 1, 4},
     {"u8", "ByteFormat<ptx::Factors::u8>", Engine::direct, DType::u8, 1, 4}}};

bool is_byte(const Factor& factor) { return uncast(factor).type == DType::i8 || uncast(factor).type == DType::u8; }

/// Either 16-bit float holds every value of a type of 8 bits.
bool is_exact_in(const Factor& factor, DType half) {
  return uncast(factor).type == half || ricci::size_of(uncast(factor).type) == 1;
}

}  // namespace

std::optional<Format> widening_to(const Format& format) {
  if (format.engine != Engine::direct || !ir::is_half_float(format.real)) return std::nullopt;
  return format.real == DType::bf16 ? to_bf16 : to_f16;
}

bool multiplies_bytes(const Product& product) { return is_byte(product.left) && is_byte(product.right); }

std::vector<Format> formats_for(const Product& product, const ir::Numerics& numerics) {
  if (product.left.value.type == DType::i32) {
    return {
        bytes.at((uncast(product.left).type == DType::u8 ? 2 : 0) + (uncast(product.right).type == DType::u8 ? 1 : 0))};
  }
  for (const Format& half : {bf16, f16}) {
    const bool are_exact = is_exact_in(product.left, half.real) && is_exact_in(product.right, half.real);
    if (are_exact && product.left.value.type == DType::f32) return {half};
  }
  std::vector<Format> formats = {numerics.precision == Precision::tf32 ? tf32 : split};
  if (numerics.precision == Precision::fast) formats.push_back(scaled);
  if (numerics.round_factors_to == DType::f16) formats.push_back(rounded);
  return formats;
}

DType needed_type(const Factor& factor, const Format& format) {
  return format.has_bytes() || uncast(factor).type == format.real ? uncast(factor).type : factor.value.type;
}

bool is_used_as_loaded(const Factor& factor, const Format& format) {
  const bool is_cast = needed_type(factor, format) != factor.value.type;
  return std::holds_alternative<ir::Loaded>((is_cast ? uncast(factor) : factor.value).node);
}

std::int64_t reals_in(DType type) { return ir::class_of(type) == ir::TypeClass::complex ? 2 : 1; }

}  // namespace ricci::cuda::gemm
