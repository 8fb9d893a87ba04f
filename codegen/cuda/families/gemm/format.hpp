#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "codegen/cuda/nest/product.hpp"
#include "compiler/ir/numerics.hpp"

namespace ricci::cuda::gemm {

/// How factors are fed to the tensor cores: the host's twin of a format in gemm_formats.cuh.
struct Format {
  /// As in gemm_engines.cuh.
  enum class Engine : std::uint8_t { direct, widening, scaled, split };

  std::string_view name;
  std::string_view source;
  Engine engine;
  DType real;  ///< What the factors' values are made of.
  std::int64_t pieces;
  std::int64_t slices;

  /// The reals along K in a step. In a direct format they are the pieces, and in any other those are 16-bit floats.
  std::int64_t step_reals() const {
    return slices * 32 / (engine == Engine::direct ? static_cast<std::int64_t>(ricci::size_of(real)) : 2);
  }

  bool can_overflow() const { return engine == Engine::scaled || engine == Engine::split; }
  bool has_bytes() const { return ricci::size_of(real) == 1; }

  /// Of one line of a packed factor.
  std::int64_t step_bytes() const { return pieces * slices * 32; }
};

/// Those that may be the cheapest that keep the precision's promise, for a product in f32 or c64, or one of bytes
/// in i32.
std::vector<Format> formats_for(const Product& product, const ir::Numerics& numerics);

/// The format that makes the left factor of a format of 16-bit floats from bytes, in registers.
std::optional<Format> widening_to(const Format& format);

/// Whether both factors are cast from integers of 8 bits.
bool multiplies_bytes(const Product& product);

/// The type in which a format needs a factor's values: that before its last cast, if the tensor cores can take it.
DType needed_type(const Factor& factor, const Format& format);

/// Whether a factor's values, in that type, are the elements of a tensor.
bool is_used_as_loaded(const Factor& factor, const Format& format);

/// 2 for a complex type, and else 1.
std::int64_t reals_in(DType type);

}  // namespace ricci::cuda::gemm
