#pragma once

#include <optional>

#include "compiler/ir/program.hpp"
#include "compiler/order/order.hpp"
#include "compiler/passes/products.hpp"

namespace ricci::compiler {

/// Breaks each of these products into pairwise contractions, and sums over one factor where those pay, in the cheapest
/// order that is found. Nothing if no order keeps to the budget.
std::optional<ir::Program> order_contractions(ir::Program program, Products products, const CostModelFor& costs,
                                              const order::Budget& budget);

}  // namespace ricci::compiler
