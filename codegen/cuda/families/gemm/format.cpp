#include "codegen/cuda/families/gemm/format.hpp"

#include "compiler/ir/types.hpp"

namespace ricci::cuda::gemm {
namespace {

using Engine = Format::Engine;

constexpr Format split = {"3 bf16 pieces", "SplitFormat", Engine::split, DType::f32, 3, 2};
constexpr Format scaled = {"2 scaled f16 pieces", "ScaledFormat", Engine::scaled, DType::f32, 2, 2};
constexpr Format tf32 = {"tf32", "Tf32Format", Engine::direct, DType::f32, 1, 4};
constexpr Format bf16 = {"bf16", "HalfFormat<bf16>", Engine::direct, DType::bf16, 1, 4};
constexpr Format f16 = {"f16", "HalfFormat<f16>", Engine::direct, DType::f16, 1, 4};

}  // namespace

std::vector<Format> formats_for(const Product& product, Precision precision) {
  for (const Format& half : {bf16, f16}) {
    const bool are_exact = uncast(product.left).type == half.real && uncast(product.right).type == half.real;
    if (are_exact && product.left.value.type == DType::f32) return {half};
  }
  if (precision == Precision::tf32) return {tf32};
  if (precision == Precision::fast) return {split, scaled};
  return {split};
}

DType needed_type(const Factor& factor, const Format& format) {
  return uncast(factor).type == format.real ? format.real : factor.value.type;
}

bool is_used_as_loaded(const Factor& factor, const Format& format) {
  const bool is_cast = needed_type(factor, format) != factor.value.type;
  return std::holds_alternative<ir::Loaded>((is_cast ? uncast(factor) : factor.value).node);
}

std::int64_t reals_in(DType type) { return ir::class_of(type) == ir::TypeClass::complex ? 2 : 1; }

}  // namespace ricci::cuda::gemm
