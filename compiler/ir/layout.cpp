#include "compiler/ir/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::ir {
namespace {

bool is_empty(const Shape& shape) { return std::ranges::count(shape, 0) > 0; }

bool is_dynamic(const Spec& spec, std::size_t axis) {
  return std::ranges::count(spec.dynamic, axis, &DynamicAxis::axis) > 0;
}

/// Empty axes count as 1 towards the limit, since an empty tensor has strides too.
std::int64_t checked_count(const Shape& shape, std::string_view subject) {
  if (shape.size() > max_rank) {
    fail(ErrorKind::limit, "{} has rank {}, but the limit is {}", subject, shape.size(), max_rank);
  }
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) fail(ErrorKind::shape, "{} has the negative extent {} on axis {}", subject, shape[axis], axis);
    count = checked_product(count, std::max<std::int64_t>(shape[axis], 1)).value_or(INT64_MAX);
    if (count > max_elements) {
      fail(ErrorKind::limit, "{} has the shape [{}], which is past the limit of 2^56 elements", subject,
           fmt::join(shape, ","));
    }
  }
  return is_empty(shape) ? 0 : count;
}

void validate_strides(const Spec& spec, std::string_view subject) {
  if (spec.strides.size() != spec.shape.size()) {
    fail(ErrorKind::argument, "{} has rank {} but a list of strides of length {}", subject, spec.shape.size(),
         spec.strides.size());
  }
  if (is_empty(spec.shape)) return;
  std::int64_t room = max_elements;
  for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
    const std::int64_t steps = std::max<std::int64_t>(spec.shape[axis] - 1, is_dynamic(spec, axis) ? 1 : 0);
    const std::int64_t reach = checked_product(spec.strides[axis], steps).value_or(INT64_MAX);
    if (reach > room || reach < -room) {
      fail(ErrorKind::limit, "{} has the strides [{}], which span more than the limit of 2^56 elements", subject,
           fmt::join(spec.strides, ","));
    }
    room -= std::abs(reach);
  }
}

void validate_dynamic(const Spec& spec, std::string_view subject) {
  constexpr std::int64_t largest_multiple = 1024;
  for (const auto& [axis, multiple] : spec.dynamic) {
    if (axis >= spec.shape.size()) {
      fail(ErrorKind::shape, "{} has rank {}, so it has no axis {} to be dynamic", subject, spec.shape.size(), axis);
    }
    if (std::ranges::count(spec.dynamic, axis, &DynamicAxis::axis) > 1) {
      fail(ErrorKind::argument, "{} lists axis {} as dynamic twice", subject, axis);
    }
    if (spec.shape[axis] == 0) fail(ErrorKind::shape, "{} has the typical extent 0 on axis {}", subject, axis);
    if (multiple > largest_multiple || !std::has_single_bit(static_cast<std::uint64_t>(multiple)) || multiple < 0) {
      fail(ErrorKind::argument, "{} has the multiple {} on axis {}, which is not a power of two up to {}", subject,
           multiple, axis, largest_multiple);
    }
  }
}

/// An axis whose stride does not exceed the span of the smaller ones, and that span.
std::optional<std::pair<std::size_t, std::int64_t>> find_crowded_axis(const Spec& spec) {
  if (is_empty(spec.shape)) return std::nullopt;
  const auto key = [&](std::size_t axis) { return std::pair(std::abs(spec.strides[axis]), axis); };
  for (std::size_t axis = 0; axis < spec.strides.size(); ++axis) {
    if (spec.shape[axis] == 1) continue;
    std::int64_t span = 0;
    for (std::size_t inner = 0; inner < spec.strides.size(); ++inner) {
      if (spec.shape[inner] > 1 && key(inner) < key(axis)) span += key(inner).first * (spec.shape[inner] - 1);
    }
    if (key(axis).first <= span) return std::pair(axis, span);
  }
  return std::nullopt;
}

/// Whether an axis has only one position, so that its stride means nothing.
bool is_unused(const Spec& spec, std::size_t axis) { return spec.shape[axis] == 1 && !is_dynamic(spec, axis); }

/// Most tensors are, and this finds out with no allocation.
bool is_row_major(const Spec& spec) {
  std::int64_t dense = 1;
  for (std::size_t axis = spec.strides.size(); axis-- > 0; dense *= spec.shape[axis]) {
    if (spec.strides[axis] != dense && !is_unused(spec, axis)) return false;
  }
  return true;
}

void validate_nonzeros(const Spec& spec, std::span<const Nonzero> nonzeros, std::string_view subject) {
  const std::int64_t count = element_count(spec.shape);
  if (!spec.dynamic.empty() || !(spec.strides.empty() || is_empty(spec.shape) || is_row_major(spec))) {
    fail(ErrorKind::argument, "{} is a constant, so it can have neither strides nor dynamic extents", subject);
  }
  if (nonzeros.size() > max_nonzeros || count > max_constant_elements) {
    fail(ErrorKind::limit, "{} is past the limit for a constant, which is {} nonzeros among {} elements", subject,
         max_nonzeros, max_constant_elements);
  }
  std::int64_t next = 0;
  for (const Nonzero& element : nonzeros) {
    if (element.position < next || element.position >= count) {
      fail(ErrorKind::argument, "{} has a nonzero at {}, but their positions must rise, from 0 to below {}", subject,
           element.position, count);
    }
    if (!holds(spec.dtype, element) || (element.real == 0 && element.imaginary == 0)) {
      fail(ErrorKind::argument, "the value that {} has at {} is no finite, nonzero {}", subject, element.position,
           to_string(spec.dtype));
    }
    next = element.position + 1;
  }
}

}  // namespace

void validate(const Spec& spec, std::string_view subject) {
  if (!is_known(spec.dtype)) fail(ErrorKind::type, "{} has an unknown element type", subject);
  checked_count(spec.shape, subject);
  validate_dynamic(spec, subject);
  if (!spec.strides.empty()) validate_strides(spec, subject);
  const std::size_t least = size_of(part_type(spec.dtype));
  if (!std::has_single_bit(spec.alignment) || spec.alignment < least) {
    fail(ErrorKind::argument, "{} has an alignment of {}, but {} needs a power of two that is at least {}", subject,
         spec.alignment, to_string(spec.dtype), least);
  }
  if (spec.nonzeros) validate_nonzeros(spec, *spec.nonzeros, subject);
}

bool holds(DType dtype, const Nonzero& element) {
  const double value = element.real;
  if (!std::isfinite(value) || !std::isfinite(element.imaginary) ||
      (element.imaginary != 0 && part_type(dtype) == dtype)) {
    return false;
  }
  if (is_inexact(dtype)) return true;
  const bool has_sign = class_of(dtype) == TypeClass::signed_integer;
  const int bits = dtype == DType::boolean ? 1 : static_cast<int>(8 * size_of(dtype)) - (has_sign ? 1 : 0);
  const double end = std::ldexp(1, std::min(bits, 53));
  return value == std::trunc(value) && value < end && (has_sign ? value > -0x1p53 && value >= -end : value >= 0);
}

void validate_writable(const Spec& spec, std::string_view subject) {
  validate(spec, subject);
  if (spec.nonzeros) fail(ErrorKind::argument, "{} is a constant, and cannot be written", subject);
  if (const auto crowded = find_crowded_axis(spec)) {
    fail(ErrorKind::argument,
         "{} may overlap itself: with the shape [{}] and the strides [{}], axis {} needs a stride of at least {}",
         subject, fmt::join(spec.shape, ","), fmt::join(spec.strides, ","), crowded->first, crowded->second + 1);
  }
}

bool is_writable(const Spec& spec) { return !find_crowded_axis(spec); }

std::int64_t element_count(const Shape& shape) { return checked_count(shape, "a tensor"); }

Strides strides_of(const Spec& spec) { return spec.strides.empty() ? row_major_strides(spec.shape) : spec.strides; }

std::vector<Size> strides_at(const Spec& spec, std::span<const Extent> shape) {
  const Strides given = strides_of(spec);
  std::vector<Size> strides(given.begin(), given.end());
  if (spec.dynamic.empty()) return strides;
  if (spec.strides.empty()) {
    for (std::size_t axis = shape.size(); axis > 1; --axis) {
      strides[axis - 2] = shape[axis - 1].value == 0 ? strides[axis - 1] : strides[axis - 1] * shape[axis - 1];
    }
    return strides;
  }

  std::vector<std::size_t> order(given.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::erase_if(order, [&](std::size_t axis) { return given[axis] == 0 || shape[axis] == Extent{1}; });
  std::ranges::stable_sort(order, {},
                           [&](std::size_t axis) { return std::pair(std::abs(given[axis]), spec.shape[axis]); });
  for (std::size_t place = 1; place < order.size(); ++place) {
    const std::size_t axis = order[place];
    const std::size_t inner = order[place - 1];
    if (checked_product(std::abs(given[inner]), spec.shape[inner]) != std::abs(given[axis])) continue;
    strides[axis] = strides[inner] * shape[inner] * ((given[axis] < 0) == (given[inner] < 0) ? 1 : -1);
  }
  return strides;
}

Spec normalize(Spec spec) {
  std::ranges::sort(spec.dynamic, {}, &DynamicAxis::axis);
  spec.alignment = std::min(spec.alignment, max_alignment);
  if (is_empty(spec.shape) || is_row_major(spec)) {
    spec.strides.clear();
    return spec;
  }
  const Strides dense = row_major_strides(spec.shape);
  for (std::size_t axis = 0; axis < dense.size(); ++axis) {
    if (is_unused(spec, axis)) spec.strides[axis] = dense[axis];
  }
  return spec;
}

ByteRange byte_range(const Spec& spec) {
  const auto element_bytes = static_cast<std::int64_t>(size_of(spec.dtype));
  if (spec.strides.empty() || is_empty(spec.shape)) return {0, element_count(spec.shape) * element_bytes};
  ByteRange range{0, element_bytes};
  for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
    const std::int64_t reach = spec.strides[axis] * (spec.shape[axis] - 1) * element_bytes;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

}  // namespace ricci::ir
