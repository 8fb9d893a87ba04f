#pragma once

#include "compiler/analysis/cost_model.hpp"
#include "compiler/order/network.hpp"

namespace ricci::order {

/// The tree with the few steps that lead to each costly one put in their best order, by the exact search.
Tree refine_subtrees(const Network& network, const compiler::Rates& rates, const Tree& pairs);

}  // namespace ricci::order
