// Between the orders that users give and get, and those of the search.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "compiler/order/finder.hpp"
#include "compiler/passes/order_contractions.hpp"
#include "ricci/order.hpp"

namespace ricci::compiler {

/// The steps of a given path that have two or more operands. Throws unless it contracts all of them.
order::Tree tree_of_path(const Order& order, std::size_t operands);

/// The product of an einsum whose factors are isolated. It has none if it has one operand, or no terms.
const ir::Definition* find_product(const ir::Program& einsum);

/// How many of these products have too many factors for the exact search.
std::size_t count_large_products(const ir::Program& program, Products products);

/// The tree of an einsum's product. Throws if the order does not fit `source`, which is the same einsum as it was
/// built.
std::optional<order::GivenTree> import_order(const Order& order, const ir::Program& source, const ir::Program& einsum);

std::vector<Slice> export_slices(const ir::Definition& product, const order::Thicknesses& thicknesses);

/// `orders` has that of the product, if there is one.
Order export_order(const ir::Program& einsum, std::size_t operands, std::span<const ProductOrder> orders);

}  // namespace ricci::compiler
