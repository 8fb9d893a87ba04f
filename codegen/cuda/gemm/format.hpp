#pragma once

#include <cstdint>
#include <string_view>

#include "codegen/cuda/product.hpp"
#include "ricci/precision.hpp"

namespace ricci::cuda::gemm {

/// How factors are fed to the tensor cores: the host's twin of a format in device/gemm_formats.cuh.
struct Format {
  std::string_view name;
  std::string_view source;
  DType real;  ///< What the factors' values are made of.
  std::int64_t pieces;
  std::int64_t slices;

  /// Whether several products of pieces stand for one, and are summed outside the tensor cores.
  bool is_split() const { return pieces > 1; }
  bool is_half() const { return real != DType::f32; }

  /// Of one line of a packed factor.
  std::int64_t step_bytes() const { return pieces * slices * 32; }
};

/// The cheapest one that keeps the precision's promise, for a product in f32 or c64.
const Format& format_for(const Product& product, Precision precision);

/// The type in which a format needs a factor's values: that before its last cast, if the tensor cores can take it.
DType needed_type(const Factor& factor, const Format& format);

/// 2 for a complex type, and else 1.
std::int64_t reals_in(DType type);

}  // namespace ricci::cuda::gemm
