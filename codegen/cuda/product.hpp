#pragma once

#include <optional>

#include "codegen/cuda/nest.hpp"

namespace ricci::cuda {

/// One side of a product: an input, and what is made of each of its elements before they are multiplied.
struct Factor {
  Operand operand{};
  ir::Scalar value{};  ///< Its one load is load 0.
};

/// A nest that is a batch of matrix products, with each of the four indices a group of axes.
struct Product {
  Factor left{};
  Factor right{};
  Axes batch{};
  Axes rows{};  ///< The output's axes that the right factor does not vary on.
  Axes columns{};
  Axes depth{};
};

/// The nest as a product, if it is a sum of products of one element of each of two inputs.
std::optional<Product> as_product(const Nest& nest);

/// The axes of a factor with these `lines` (the rows or the columns): the depth, the lines, then the batch.
Axes factor_axes(const Product& product, const Axes& lines);

/// Whether an operand's fastest axis is the fastest of a group too.
bool runs_along(const Operand& operand, const Axes& group);

/// `nest` with the product's factors for its inputs.
Nest with_factors(Nest nest, const Product& product);

/// The same product with its factors exchanged.
Product transposed(Product product);

}  // namespace ricci::cuda
