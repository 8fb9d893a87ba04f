#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

#include "compiler/ir/kernel.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::ir {
namespace {

using Names = std::vector<std::string>;

/// The stores, and then the loads from the largest down: the order in which they have a say in the order of the axes.
std::vector<Access*> accesses_of(Kernel& kernel) {
  std::vector<Access*> accesses;
  accesses.reserve(kernel.stores.size() + kernel.loads.size());
  for (Store& store : kernel.stores) accesses.push_back(&store.access);
  for (Access& load : kernel.loads) accesses.push_back(&load);
  std::ranges::stable_sort(std::span(accesses).subspan(kernel.stores.size()), std::greater(),
                           [&](const Access* load) { return bytes_touched(kernel, *load); });
  return accesses;
}

bool reduces(const Reduce& reduction, AxisId axis) { return std::ranges::count(reduction.axes, axis) > 0; }

/// The sum in each position of the kernel's expressions.
std::vector<Subscript*> positions_of(Kernel& kernel) {
  std::vector<Subscript*> found;
  const std::function<void(Scalar&)> search = [&](Scalar& scalar) {
    if (auto* position = std::get_if<Position>(&scalar.node)) found.push_back(&position->subscript);
    std::ranges::for_each(arguments_of(scalar), search);
  };
  for (Reduce& reduction : kernel.reductions) search(reduction.body);
  for (Store& store : kernel.stores) search(store.value);
  return found;
}

/// Keeps the given axes, in the given order.
void select_axes(Kernel& kernel, Names& names, const std::vector<AxisId>& kept) {
  const auto select = [&]<class T>(std::vector<T>& values) {
    std::vector<T> selected(kept.size());
    std::ranges::transform(kept, selected.begin(), [&](AxisId axis) { return values[axis]; });
    values = std::move(selected);
  };
  for (Access* access : accesses_of(kernel)) {
    select(access->offset.coefficients);
    for (auto& [axis, stride] : std::exchange(access->dynamic_strides, {})) {
      const auto place = std::ranges::find(kept, axis);
      if (place != kept.end()) access->dynamic_strides.emplace(place - kept.begin(), std::move(stride));
    }
  }
  for (Subscript* position : positions_of(kernel)) {
    Affine sum = to_affine(*position, kernel.axes.size());
    select(sum.coefficients);
    *position = to_subscript(sum);
  }
  select(kernel.axes);
  select(names);
  for (Reduce& reduction : kernel.reductions) {
    std::vector<AxisId> axes;
    for (AxisId axis = 0; axis < kept.size(); ++axis) {
      if (reduces(reduction, kept[axis])) axes.push_back(axis);
    }
    reduction.axes = std::move(axes);
  }
}

void drop_unit_axes(Kernel& kernel, Names& names) {
  std::vector<AxisId> kept;
  for (AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    if (kernel.axes[axis] != Extent{1}) kept.push_back(axis);
  }
  select_axes(kernel, names, kept);
}

bool can_merge(const Kernel& kernel, std::span<const Access> sums, AxisId outer, AxisId inner) {
  const Extent& extent = kernel.axes[inner];
  const auto same_role = [&](const Reduce& reduction) {
    return reduces(reduction, outer) == reduces(reduction, inner);
  };
  const auto continues = [&](const Access& sum) {
    return checked_product(sum.offset.coefficients[inner], extent.value) == sum.offset.coefficients[outer] &&
           sum.stride(inner) * extent == sum.stride(outer);
  };
  return outer != inner && checked_product(kernel.axes[outer].value, extent.value).has_value() &&
         std::ranges::all_of(kernel.reductions, same_role) && std::ranges::all_of(sums, continues);
}

/// Folds one axis into another, which leaves it an extent of 1. False if no two axes can merge.
bool merge_two_axes(Kernel& kernel, Names& names) {
  std::vector<Access> sums;
  for (const Access* access : accesses_of(kernel)) sums.push_back(*access);
  for (const Subscript* position : positions_of(kernel)) {
    sums.push_back({.offset = to_affine(*position, kernel.axes.size())});
  }
  for (AxisId outer = 0; outer < kernel.axes.size(); ++outer) {
    for (AxisId inner = 0; inner < kernel.axes.size(); ++inner) {
      if (!can_merge(kernel, sums, outer, inner)) continue;
      kernel.axes[inner] = kernel.axes[inner] * std::exchange(kernel.axes[outer], 1);
      names[inner].insert(0, names[outer] + ',');
      return true;
    }
  }
  return false;
}

void sort_axes(Kernel& kernel, Names& names) {
  const std::vector<Access*> accesses = accesses_of(kernel);
  const std::vector<AxisId> parallel = parallel_axes(kernel);
  std::vector<std::vector<std::int64_t>> keys(kernel.axes.size());
  for (AxisId axis = 0; axis < keys.size(); ++axis) {
    keys[axis].push_back(std::ranges::count(parallel, axis));
    for (const Access* access : accesses) keys[axis].push_back(std::abs(access->offset.coefficients[axis]));
    keys[axis].push_back(kernel.axes[axis].value);
  }
  std::vector<AxisId> order(keys.size());
  std::iota(order.begin(), order.end(), AxisId{0});
  std::ranges::stable_sort(order, [&](AxisId left, AxisId right) { return keys[left] > keys[right]; });
  select_axes(kernel, names, order);
}

void inline_empty_reductions(Kernel& kernel) {
  std::vector<Scalar> results;
  const auto replacement = [&](const Scalar& leaf) {
    const auto* reduced = std::get_if<Reduced>(&leaf.node);
    return reduced == nullptr ? leaf : results[reduced->reduction];
  };
  for (Reduce& reduction : std::exchange(kernel.reductions, {})) {
    reduction.body = substitute(std::move(reduction.body), replacement);
    if (reduction.axes.empty()) {
      results.push_back(std::move(reduction.body));
    } else {
      results.push_back({reduction.body.type, Reduced{kernel.reductions.size()}});
      kernel.reductions.push_back(std::move(reduction));
    }
  }
  for (Store& store : kernel.stores) store.value = substitute(std::move(store.value), replacement);
}

}  // namespace

Kernel canonicalize(Kernel kernel) {
  Names unnamed(kernel.axes.size());
  return canonicalize(std::move(kernel), unnamed);
}

Kernel canonicalize(Kernel kernel, Names& axis_names) {
  drop_unit_axes(kernel, axis_names);
  while (merge_two_axes(kernel, axis_names)) drop_unit_axes(kernel, axis_names);
  sort_axes(kernel, axis_names);
  inline_empty_reductions(kernel);
  return kernel;
}

}  // namespace ricci::ir
