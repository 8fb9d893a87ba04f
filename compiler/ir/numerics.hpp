#pragma once

#include <optional>

#include "ricci/dtype.hpp"
#include "ricci/precision.hpp"

namespace ricci::ir {

/// What a reduction of products may give up for speed.
struct Numerics {
  /// What the factors of a large product in f32 may be rounded to, on their way to a tensor core.
  std::optional<DType> round_factors_to{};
  Precision precision = Precision::full;

  /// Whether it is to be unrolled over the nonzeros of a constant factor. See `compiler/analysis/constant_factor.hpp`.
  bool drops_zeros = false;

  /// The type that any factors of a large product in `type` may have then. Rounding must not cost their range, so only
  /// a back end, which can scale them, takes them to f16.
  DType factor_type(DType type) const {
    return type == DType::f32 && round_factors_to == DType::bf16 ? DType::bf16 : type;
  }

  bool operator==(const Numerics&) const = default;
};

/// What a sum may round its factors to, if the user sees its terms in this type. The f32 in which a 16-bit float is
/// worked out has more bits than its type promises. An 8-bit float has fewer even than bf16.
inline std::optional<DType> rounding_for(DType type) {
  if (type == DType::e4m3 || type == DType::e5m2) return DType::bf16;
  return type == DType::bf16 || type == DType::f16 ? std::optional(type) : std::nullopt;
}

}  // namespace ricci::ir
