// Views of a part of a tensor, or of all of it in another shape.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "compiler/ir/layout.hpp"
#include "compiler/support/fail.hpp"
#include "ricci/tensor.hpp"

namespace ricci {
namespace {

std::int64_t extent_of_axis(const Tensor& tensor, std::size_t axis) {
  if (axis < tensor.rank()) return tensor.shape()[axis];
  fail(ErrorKind::shape, "the tensor has no axis {}: it has rank {}, and axes count from 0",
       static_cast<std::int64_t>(axis), tensor.rank());
}

/// The shape with a value in place of its -1, if it has one and some value gives it that many elements.
Shape with_rest(Shape shape, std::int64_t size) {
  if (std::ranges::count(shape, -1) != 1) return shape;
  std::int64_t& rest = *std::ranges::find(shape, -1);
  rest = 1;
  const std::int64_t others = ir::element_count(shape);
  rest = others > 0 && size % others == 0 ? size / others : -1;
  return shape;
}

/// From the last axis back, each new one takes its positions from a run of old ones that are evenly spaced.
std::optional<Strides> reshaped_strides(const Tensor& tensor, const Shape& shape) {
  Strides strides(shape.size());
  std::size_t old = tensor.rank();
  std::int64_t stride = 1;
  std::int64_t left = 1;  // In the run.
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      --old;
      if (tensor.shape()[old] == 1) continue;
      if (left == 1) stride = tensor.strides()[old];
      if (tensor.strides()[old] != stride * left) return std::nullopt;
      left *= tensor.shape()[old];
    }
    strides[axis] = std::exchange(stride, stride * shape[axis]);
    left /= shape[axis];
  }
  return strides;
}

}  // namespace

Tensor Tensor::slice(std::size_t axis, std::int64_t start, std::int64_t stop, std::int64_t step) const {
  const std::int64_t extent = extent_of_axis(*this, axis);
  if (step == 0) fail(ErrorKind::argument, "a slice cannot have a step of 0");
  if (step > 0 ? start < 0 || start > stop || stop > extent : stop < -1 || stop > start || start >= extent) {
    fail(ErrorKind::shape, "the slice from {} to {} in steps of {} does not lie within axis {}, whose extent is {}",
         start, stop, step, axis, extent);
  }
  Spec part = spec();
  part.shape[axis] = start == stop ? 0 : (stop - start - (step > 0 ? 1 : -1)) / step + 1;
  if (part.shape[axis] > 1) part.strides[axis] *= step;
  return as_strided(part.shape, part.strides, size() == 0 || start == 0 ? 0 : start * strides()[axis]);
}

Tensor Tensor::select(std::size_t axis, std::int64_t position) const {
  if (const std::int64_t extent = extent_of_axis(*this, axis); position < 0 || position >= extent) {
    fail(ErrorKind::shape, "axis {} has no position {}: its extent is {}, and positions count from 0", axis, position,
         extent);
  }
  Spec part = spec();
  part.shape.erase(part.shape.begin() + static_cast<std::ptrdiff_t>(axis));
  part.strides.erase(part.strides.begin() + static_cast<std::ptrdiff_t>(axis));
  return as_strided(part.shape, part.strides, size() == 0 ? 0 : position * strides()[axis]);
}

Tensor Tensor::permute(Integers axes) const {
  const std::vector<std::int64_t> order = std::move(axes);
  std::vector<std::int64_t> all(rank());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(order, all)) {
    fail(ErrorKind::shape, "[{}] does not list each axis of a tensor of rank {} once", fmt::join(order, ","), rank());
  }
  Spec turned;
  for (const std::int64_t axis : order) {
    turned.shape.push_back(shape()[axis]);
    turned.strides.push_back(strides()[axis]);
  }
  return as_strided(turned.shape, turned.strides);
}

Tensor Tensor::reshape(Integers shape) const {
  const Shape wanted = with_rest(std::move(shape), size());
  if (std::ranges::count(wanted, -1) > 0 || ir::element_count(wanted) != size()) {
    fail(ErrorKind::shape, "the {} elements of {} do not make the shape [{}]", size(), to_string(spec()),
         fmt::join(wanted, ","));
  }
  const std::optional<Strides> found = size() == 0 ? Strides() : reshaped_strides(*this, wanted);
  if (!found) {
    fail(ErrorKind::argument, "no view of {} has the shape [{}]: reshape a row-major copy, which to(device) makes",
         to_string(spec()), fmt::join(wanted, ","));
  }
  return as_strided(wanted, *found);
}

}  // namespace ricci
