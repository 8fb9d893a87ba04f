#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ricci/dtype.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// The extent of each axis, outermost first.
using Shape = std::vector<std::int64_t>;

/// The step along each axis, in elements. A stride may be zero or negative.
using Strides = std::vector<std::int64_t>;

/// The most axes that a tensor may have.
inline constexpr std::size_t max_rank = 64;

/// An axis whose extent each run of a plan takes from its tensors. The spec's shape holds the typical extent, which the
/// kernels are tuned for.
struct DynamicAxis {
  std::size_t axis = 0;
  std::int64_t multiple = 1;  ///< A power of two up to 1024 that divides every extent. It allows wider accesses.

  bool operator==(const DynamicAxis&) const = default;
};

/// The typical extent of a bare `?`. It gives way to that of any other axis with the same index.
inline constexpr std::int64_t default_typical_extent = 256;

/// All that a plan needs to know of a tensor.
struct Spec {
  DType dtype = DType::f32;
  Shape shape{};
  Strides strides{};           ///< Empty means row-major.
  std::size_t alignment = 16;  ///< A power of two that divides the address of element (0, ..., 0), in bytes.

  /// A stride that steps just over a dynamic axis, and all that is inside it, grows with that axis. Others are fixed.
  std::vector<DynamicAxis> dynamic{};

  bool operator==(const Spec&) const = default;
};

/// The strides of a dense tensor whose last axis is the fastest.
Strides row_major_strides(const Shape& shape);

/// The strides of a dense tensor whose first axis is the fastest.
Strides column_major_strides(const Shape& shape);

/// Reads `f32[128,64]`, which strides and an alignment may follow: `f32[128,64]:[1,128]@4`. A dynamic extent is `?`,
/// which its typical value and then its multiple may follow: `f32[?1024%8,64]`.
Spec parse_spec(std::string_view text);

/// The shortest text that `parse_spec` reads back as an equivalent spec.
std::string to_string(const Spec& spec);

}  // namespace ricci
#pragma GCC visibility pop
