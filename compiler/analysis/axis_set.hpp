#pragma once

#include <algorithm>
#include <set>
#include <span>

#include "compiler/ir/index.hpp"

namespace ricci::ir {

using AxisSet = std::set<AxisId>;

inline bool meet(const AxisSet& left, const AxisSet& right) {
  return std::ranges::any_of(left, [&](AxisId axis) { return right.contains(axis); });
}

inline AxisSet united(AxisSet left, const AxisSet& right) {
  left.insert(right.begin(), right.end());
  return left;
}

inline AxisSet apart_from(AxisSet axes, const AxisSet& removed) {
  std::erase_if(axes, [&](AxisId axis) { return removed.contains(axis); });
  return axes;
}

inline AxisSet set_of(std::span<const AxisId> axes) { return {axes.begin(), axes.end()}; }

}  // namespace ricci::ir
