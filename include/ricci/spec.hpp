#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ricci/dtype.hpp"

namespace ricci {

/// The extent of each axis, outermost first.
using Shape = std::vector<std::int64_t>;

/// The step along each axis, in elements. A stride may be zero or negative.
using Strides = std::vector<std::int64_t>;

/// The most axes that a tensor may have.
inline constexpr std::size_t max_rank = 64;

/// All that a plan needs to know of a tensor.
struct Spec {
  DType dtype = DType::f32;
  Shape shape{};
  Strides strides{};           ///< Empty means row-major.
  std::size_t alignment = 16;  ///< A power of two that divides the address of element (0, ..., 0), in bytes.

  bool operator==(const Spec&) const = default;
};

/// The strides of a dense tensor whose last axis is the fastest.
Strides row_major_strides(const Shape& shape);

/// The strides of a dense tensor whose first axis is the fastest.
Strides column_major_strides(const Shape& shape);

/// Reads `f32[128,64]`, which strides and an alignment may follow: `f32[128,64]:[1,128]@4`.
Spec parse_spec(std::string_view text);

/// The shortest text that `parse_spec` reads back as an equivalent spec.
std::string to_string(const Spec& spec);

}  // namespace ricci
