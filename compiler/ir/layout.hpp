#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/ir/size.hpp"
#include "ricci/spec.hpp"

namespace ricci::ir {

/// The most elements that a tensor may have or span. It keeps every offset in bytes far from overflow.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 56;

/// No kernel gains from an alignment above this.
inline constexpr std::size_t max_alignment = 16;

/// The alignment of an address that lies `bytes` before or after one with this alignment.
constexpr std::size_t alignment_after(std::size_t alignment, std::int64_t bytes) {
  return std::size_t{1} << std::countr_zero(alignment | static_cast<std::size_t>(bytes));
}

/// Throws unless the rank, the extents, the strides and the alignment make sense and are within the limits. The message
/// starts with `subject`, such as "operand 1". A spec that passes is safe to give to every function below.
void validate(const Spec& spec, std::string_view subject);

/// Whether an element of a constant may have this value: a finite one, and for integers a whole one in their range and
/// below 2^53.
bool holds(DType dtype, const Nonzero& element);

/// As `validate`, and also throws unless each of the sorted absolute strides exceeds the span of the smaller ones,
/// which shows that no two elements share an address.
void validate_writable(const Spec& spec, std::string_view subject);

/// Whether a valid spec passes that test. This allocates nothing.
bool is_writable(const Spec& spec);

/// Throws for a negative extent, and past the limits on rank and on elements.
std::int64_t element_count(const Shape& shape);

/// One stride for each axis, even if the spec leaves them out.
Strides strides_of(const Spec& spec);

/// The spec's strides once it has these extents, which are dynamic on its dynamic axes.
std::vector<Size> strides_at(const Spec& spec, std::span<const Extent> shape);

/// The one spelling of all specs that address the same elements alike: strides that never count (on an axis of extent
/// 1, or in an empty tensor) are the row-major ones, row-major strides are left out, and the alignment is at most 16.
Spec normalize(Spec spec);

/// Bytes, counted from element (0, ..., 0): `begin` is negative if a stride is.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool operator==(const ByteRange&) const = default;
};

/// The least range that holds every element; {0, 0} if there is none.
ByteRange byte_range(const Spec& spec);

}  // namespace ricci::ir
