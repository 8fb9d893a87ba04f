#include "codegen/cuda/nest/table.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <utility>

namespace ricci::cuda {
namespace {

/// The offsets and the positions through which a value depends on the axes.
std::vector<ir::Access> dependences_of(const ir::Kernel& kernel, const ir::Scalar& value) {
  std::vector<ir::Access> dependences;
  for_each_node(value, [&](const ir::Scalar& node) {
    if (const auto load = load_of(node)) dependences.push_back(kernel.loads[*load]);
    if (const auto* position = std::get_if<ir::Position>(&node.node)) {
      dependences.push_back({.offset = to_affine(position->subscript, kernel.axes.size())});
    }
  });
  return dependences;
}

/// How many steps along `unit` have the effect of one along `axis`, if that is the same everywhere.
std::optional<std::int64_t> multiple_of(const std::vector<ir::Access>& dependences, ir::AxisId axis, ir::AxisId unit) {
  const ir::Access& first =
      *std::ranges::find_if(dependences, [&](const ir::Access& each) { return each.stride(unit) != 0; });
  const std::int64_t multiple = first.stride(axis).value / first.stride(unit).value;
  const auto agrees = [&](const ir::Access& each) { return each.stride(axis) == each.stride(unit) * multiple; };
  return multiple != 0 && std::ranges::all_of(dependences, agrees) ? std::optional(multiple) : std::nullopt;
}

/// Each sum takes every value between its least and its greatest, so a table reads nothing that the kernel would not.
std::vector<Table::Sum> find_sums(const ir::Kernel& kernel, const ir::Scalar& value) {
  const std::vector<ir::Access> dependences = dependences_of(kernel, value);
  const bool may_join = reductions_in({&value, 1}).empty() && kernel.folds.empty();
  Axes axes = varying_axes(kernel, value);
  std::ranges::stable_sort(axes, {}, [&](ir::AxisId axis) {
    std::int64_t longest = 0;
    for (const ir::Access& each : dependences) longest = std::max(longest, std::abs(each.stride(axis).value));
    return std::pair(longest, !kernel.axes[axis].is_static());
  });
  std::vector<Table::Sum> sums;
  for (const ir::AxisId axis : axes) {
    const ir::Extent& extent = kernel.axes[axis];
    const auto joins = [&](Table::Sum& sum) {
      const std::int64_t multiple = may_join ? multiple_of(dependences, axis, sum.unit).value_or(0) : 0;
      const std::int64_t fewest = sum.values.is_static() ? sum.values.value : 2;
      if (multiple == 0 || std::abs(multiple) >= fewest || (multiple < 0 && !extent.is_static())) return false;
      sum.multiples[axis] = multiple;
      sum.least += std::min<std::int64_t>(multiple, 0) * (extent.value - 1);
      sum.values = sum.values + (extent + -1) * std::abs(multiple);
      return true;
    };
    if (std::ranges::none_of(sums, joins)) sums.push_back({axis, {{axis, 1}}, 0, extent});
  }
  return sums;
}

}  // namespace

Axes sliding_axes(const ir::Kernel& kernel, const ir::Scalar& value) {
  Axes sliding;
  for (const Table::Sum& sum : find_sums(kernel, value)) {
    if (sum.multiples.size() > 1) std::ranges::copy(std::views::keys(sum.multiples), std::back_inserter(sliding));
  }
  return sliding;
}

Table::Table(const ir::Kernel& kernel, ir::Scalar value, const Axes& order)
    : value_(std::move(value)), sums_(find_sums(kernel, value_)) {
  std::ranges::stable_sort(sums_, {}, [&](const Sum& sum) {
    return std::ranges::find_if(order, [&](ir::AxisId axis) { return sum.multiples.contains(axis); });
  });
}

ir::Size Table::bytes() const {
  ir::Size bytes = static_cast<std::int64_t>(ricci::size_of(value_.type));
  for (const Sum& sum : sums_) bytes = bytes * sum.values;
  return bytes;
}

BoundKernel Table::writer(BoundKernel bound, std::int64_t offset) const {
  ir::Kernel& kernel = bound.kernel;
  Axes order;
  PerAxis starts(kernel.axes.size());
  for (const Sum& sum : sums_) {
    for (const ir::AxisId axis : std::views::keys(sum.multiples)) kernel.axes[axis] = axis == sum.unit ? sum.values : 1;
    order.push_back(sum.unit);
    starts[sum.unit] = sum.least;
  }
  for (ir::Access& load : kernel.loads) {
    std::vector<ir::Size> strides;
    ir::Size start = load.dynamic_start.value_or(load.offset.constant);
    for (ir::AxisId axis = 0; axis < starts.size(); ++axis) {
      start = start + strides.emplace_back(load.stride(axis)) * starts[axis];
    }
    load = make_access(load.buffer, strides, start);
  }
  ir::Scalar value = substitute(value_, [&](ir::Scalar leaf) {
    if (auto* position = std::get_if<ir::Position>(&leaf.node)) {
      for (const auto& [axis, multiple] : position->subscript.terms) {
        position->subscript.constant += multiple * starts[axis];
      }
    }
    return leaf;
  });
  kernel.stores = {{add_scratch(bound, value_.type, order, offset), std::move(value)}};
  return bound;
}

ir::Scalar Table::read(BoundKernel& bound, std::int64_t offset) const {
  std::vector<ir::Size> strides(bound.kernel.axes.size(), 0);
  ir::Size start = 0;
  for (ir::Size stride = 1; const Sum& sum : sums_) {
    for (const auto& [axis, multiple] : sum.multiples) strides[axis] = stride * multiple;
    start = start + stride * -sum.least;
    stride = stride * sum.values;
  }
  return add_load(bound.kernel, make_access(add_scratch(bound, value_.type, {}, offset).buffer, strides, start));
}

}  // namespace ricci::cuda
