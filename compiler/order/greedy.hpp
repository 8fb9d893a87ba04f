#pragma once

#include "compiler/order/network.hpp"
#include "compiler/order/random.hpp"

namespace ricci::order {

/// A first tree of pairs. Small tensors are absorbed by their neighbours, and then the label whose holders grow least
/// by it is summed, again and again. Each call draws its own measure of growth, and adds noise to it.
Tree draw_greedy_tree(const Network& network, Random& random);

}  // namespace ricci::order
