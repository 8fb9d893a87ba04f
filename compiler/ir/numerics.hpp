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

  /// The type that the factors of a large product in `type` have then.
  DType factor_type(DType type) const { return type == DType::f32 ? round_factors_to.value_or(type) : type; }

  bool operator==(const Numerics&) const = default;
};

}  // namespace ricci::ir
