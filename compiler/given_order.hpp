// Between the orders that users give and get, and those of the search.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "compiler/order/network.hpp"
#include "compiler/passes/order_contractions.hpp"
#include "ricci/order.hpp"

namespace ricci::compiler {

/// The product of an einsum whose factors are isolated. It has none if it has one operand, or no terms.
const ir::Definition* find_product(const ir::Program& einsum);

/// The tree of that product. A step of several operands is taken from left to right. Throws if the order does not fit
/// `source`, which is the same einsum as it was built.
std::optional<order::SlicedTree> import_order(const Order& order, const ir::Program& source, const ir::Program& einsum);

std::vector<Slice> export_slices(const ir::Definition& product, const order::Thicknesses& thicknesses);

/// `orders` has that of the product, if there is one.
Order export_order(const ir::Program& einsum, std::size_t operands, std::span<const ProductOrder> orders);

}  // namespace ricci::compiler
