#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ricci/dtype.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// The extent of each axis, outermost first.
using Shape = std::vector<std::int64_t>;

/// The step along each axis, in elements. A stride may be zero or negative.
using Strides = std::vector<std::int64_t>;

/// A shape or strides as an argument: a braced list, or a range, of integers of any types.
class Integers {
 public:
  struct Item {
    template <class T>
      requires std::integral<T> || std::is_enum_v<T>
    constexpr Item(T given) : value(static_cast<std::int64_t>(given)) {}

    std::int64_t value;
  };

  Integers() = default;
  Integers(std::vector<std::int64_t> values) : values_(std::move(values)) {}

  Integers(std::initializer_list<Item> items) {
    values_.reserve(items.size());
    for (const Item item : items) values_.push_back(item.value);
  }

  template <std::ranges::input_range Range>
    requires std::integral<std::ranges::range_value_t<Range>>
  Integers(const Range& range) : values_(std::ranges::begin(range), std::ranges::end(range)) {}

  operator std::vector<std::int64_t>() && { return std::move(values_); }

 private:
  std::vector<std::int64_t> values_;
};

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

/// An element of a constant operand, by its position in row-major order.
struct Nonzero {
  std::int64_t position = 0;
  double real = 0;
  double imaginary = 0;

  bool operator==(const Nonzero&) const = default;
};

/// A constant that has more nonzeros than this, or more elements, is an ordinary operand.
inline constexpr std::size_t max_nonzeros = 2048;
inline constexpr std::int64_t max_constant_elements = 1 << 22;

/// All that a plan needs to know of a tensor.
struct Spec {
  DType dtype = DType::f32;
  Shape shape{};
  Strides strides{};           ///< Empty means row-major.
  std::size_t alignment = 16;  ///< A power of two that divides the address of element (0, ..., 0), in bytes.

  /// A stride that steps just over a dynamic axis, and all that is inside it, grows with that axis. Others are fixed.
  std::vector<DynamicAxis> dynamic{};

  /// For a constant operand: its elements that are not zero, by rising position. See `ricci::constant`.
  std::optional<std::vector<Nonzero>> nonzeros{};

  bool operator==(const Spec&) const = default;
};

/// The strides of a dense tensor whose last axis is the fastest.
Strides row_major_strides(const Shape& shape);

/// The strides of a dense tensor whose first axis is the fastest.
Strides column_major_strides(const Shape& shape);

/// Reads `f32[128,64]`, which strides and an alignment may follow: `f32[128,64]:[1,128]@4`. A dynamic extent is `?`,
/// which its typical value and then its multiple may follow: `f32[?1024%8,64]`. A constant ends with the positions and
/// the values of its nonzeros: `f32[2,2]{1:1,2:-0.5}`, or `c64[2]{1:(0,1)}`.
Spec parse_spec(std::string_view text);

/// The shortest text that `parse_spec` reads back as an equivalent spec.
std::string to_string(const Spec& spec);

}  // namespace ricci
#pragma GCC visibility pop
