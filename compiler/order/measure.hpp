#pragma once

#include "compiler/order/network.hpp"
#include "ricci/order.hpp"

namespace ricci::order {

OrderCost measure(const Network& network, const SlicedTree& tree);

}  // namespace ricci::order
