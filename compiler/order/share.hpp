#pragma once

#include <cstddef>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/order/network.hpp"

namespace ricci::order {

/// A network cut into *parts*, which ranks work out apart. Each is a network itself, with the tree's own slices.
struct Sharing {
  Thicknesses thicknesses{};  ///< Of a part.
  double seconds = 0;         ///< For the rank that has most parts.
};

/// The way to cut a tree's work that leaves the least to any one of the ranks.
Sharing share_out(const Network& network, const compiler::Rates& rates, const SlicedTree& tree, std::size_t ranks);

}  // namespace ricci::order
