#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compiler/ir/program.hpp"
#include "compiler/order/network.hpp"
#include "compiler/passes/products.hpp"

namespace ricci::compiler {

/// How one product is to be contracted. Its labels are the axes of its definition.
struct ProductOrder {
  order::Path path{};                ///< The steps that no slice changes come first.
  order::Thicknesses thicknesses{};  ///< Empty if nothing is sliced.
  double overhead = 1;
};

/// A product that is still one definition, since its steps are to run for each slice.
struct SlicedProduct {
  std::size_t definition = 0;
  ProductOrder order{};
};

struct OrderedProgram {
  ir::Program program{};
  std::vector<SlicedProduct> sliced{};
};

/// Breaks each of these products into the steps of its order. Of one that is sliced, it takes out only the steps that
/// no slice changes.
OrderedProgram order_contractions(ir::Program program, Products products, std::span<const ProductOrder> orders);

/// Appends a definition for each step of a product's path.
void follow_path(ir::Program& program, ir::Definition definition, const order::Path& path);

}  // namespace ricci::compiler
