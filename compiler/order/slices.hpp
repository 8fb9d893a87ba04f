// Choosing which labels of a tree to slice, and how thinly.
#pragma once

#include <cstddef>
#include <functional>

#include "compiler/ir/loop.hpp"
#include "compiler/order/network.hpp"
#include "compiler/order/rotating_tree.hpp"

namespace ricci::order {

inline constexpr auto max_slices = static_cast<double>(std::int64_t{1} << compiler::max_cuts);

/// Each label whose last slice is thinner than the others doubles the kernels of a plan.
inline constexpr std::size_t max_uneven_labels = 3;

std::size_t count_uneven(const Network& network, const Thicknesses& thicknesses);

/// Gives a factor for each score, so that searches differ. It may be empty.
using Noise = std::function<double()>;

/// Halves the slices of one label after another, each time the one that shrinks the largest temporaries most for what
/// it costs, until the peak is within `bytes` or no more can be done.
void cut_to_fit(const Network& network, RotatingTree& tree, double bytes, const Noise& noise = {});

/// Doubles the slices of each label for which that is faster and leaves the peak within `bytes`.
void thicken_within(const Network& network, RotatingTree& tree, double bytes);

}  // namespace ricci::order
