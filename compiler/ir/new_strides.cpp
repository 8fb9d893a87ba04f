#include "compiler/ir/new_strides.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/support/names.hpp"

namespace ricci {
namespace {

constexpr std::array<std::string_view, 3> layout_names = {"row_major", "column_major", "like_operands"};

/// Places among the axes whose extent is not 1, the fastest first.
using AxisOrder = std::vector<std::size_t>;

AxisOrder column_major_order(const Shape& shape) {
  AxisOrder order(shape.size() - std::ranges::count(shape, 1));
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Empty for an operand that is empty or broadcast, and so shows no order.
AxisOrder order_in_memory(const Spec& spec) {
  Strides steps;
  const Strides strides = ir::strides_of(spec);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (spec.shape[axis] != 1) steps.push_back(spec.shape[axis] == 0 ? 0 : std::abs(strides[axis]));
  }
  if (std::ranges::count(steps, 0) > 0) return {};
  AxisOrder order = column_major_order(spec.shape);
  std::ranges::stable_sort(order, {}, [&](std::size_t place) { return steps[place]; });
  return order;
}

/// Empty if they show none, or disagree.
AxisOrder common_order(std::span<const Spec> operands) {
  AxisOrder common;
  bool agree = true;
  for (const Spec& operand : operands) {
    AxisOrder own = order_in_memory(operand);
    if (own.size() == common.size()) agree = agree && own == common;
    if (own.size() <= common.size()) continue;
    common = std::move(own);
    agree = true;
  }
  return agree && common.size() > 1 ? common : AxisOrder();
}

}  // namespace

std::string_view to_string(Layout layout) { return layout_names.at(static_cast<std::size_t>(layout)); }

Layout parse_layout(std::string_view name) {
  return parse_name<Layout>(name, layout_names, ErrorKind::argument, "layout");
}

Strides ir::new_strides(Layout layout, const Shape& shape, std::span<const Spec> operands) {
  if (layout == Layout::row_major) return {};
  AxisOrder order = column_major_order(shape);
  if (layout == Layout::like_operands) {
    AxisOrder common = common_order(operands);
    if (common.size() == order.size()) {
      order = std::move(common);
    } else if (common.empty() || !std::ranges::is_sorted(common)) {
      return {};
    }
  }
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  Strides strides(shape.size(), 1);
  std::int64_t stride = 1;
  for (const std::size_t place : order) {
    strides[axes[place]] = std::exchange(stride, stride * std::max<std::int64_t>(shape[axes[place]], 1));
  }
  return strides;
}

}  // namespace ricci
