#include "compiler/ir/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>
#include <vector>

#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::ir {
namespace {

bool is_empty(const Shape& shape) { return std::ranges::count(shape, 0) > 0; }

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
    const std::int64_t reach = checked_product(spec.strides[axis], spec.shape[axis] - 1).value_or(INT64_MAX);
    if (reach > room || reach < -room) {
      fail(ErrorKind::limit, "{} has the strides [{}], which span more than the limit of 2^56 elements", subject,
           fmt::join(spec.strides, ","));
    }
    room -= std::abs(reach);
  }
}

}  // namespace

void validate(const Spec& spec, std::string_view subject) {
  if (spec.dtype > DType::c128) fail(ErrorKind::type, "{} has an unknown element type", subject);
  checked_count(spec.shape, subject);
  if (!spec.strides.empty()) validate_strides(spec, subject);
  const std::size_t least = size_of(part_type(spec.dtype));
  if (!std::has_single_bit(spec.alignment) || spec.alignment < least) {
    fail(ErrorKind::argument, "{} has an alignment of {}, but {} needs a power of two that is at least {}", subject,
         spec.alignment, to_string(spec.dtype), least);
  }
}

void validate_writable(const Spec& spec, std::string_view subject) {
  validate(spec, subject);
  if (spec.strides.empty() || is_empty(spec.shape)) return;
  std::vector<std::pair<std::int64_t, std::size_t>> axes_by_stride;
  for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
    if (spec.shape[axis] > 1) axes_by_stride.emplace_back(std::abs(spec.strides[axis]), axis);
  }
  std::ranges::sort(axes_by_stride);
  std::int64_t span = 0;
  for (const auto& [stride, axis] : axes_by_stride) {
    if (stride <= span) {
      fail(ErrorKind::argument,
           "{} may overlap itself: with the shape [{}] and the strides [{}], axis {} needs a stride of at least {}",
           subject, fmt::join(spec.shape, ","), fmt::join(spec.strides, ","), axis, span + 1);
    }
    span += stride * (spec.shape[axis] - 1);
  }
}

std::int64_t element_count(const Shape& shape) { return checked_count(shape, "a tensor"); }

Strides strides_of(const Spec& spec) { return spec.strides.empty() ? row_major_strides(spec.shape) : spec.strides; }

Spec normalize(Spec spec) {
  spec.alignment = std::min(spec.alignment, max_alignment);
  if (spec.strides.empty()) return spec;
  const Strides dense = row_major_strides(spec.shape);
  for (std::size_t axis = 0; axis < dense.size(); ++axis) {
    if (spec.shape[axis] == 1) spec.strides[axis] = dense[axis];
  }
  if (spec.strides == dense || is_empty(spec.shape)) spec.strides.clear();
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
