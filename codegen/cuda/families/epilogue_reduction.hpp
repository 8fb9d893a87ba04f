// An epilogue reduction is a reduction of a function of a product. Each tile of the product is reduced as it is
// finished, so the product is never stored, and a second routine combines the tiles' partial results.
#pragma once

#include <optional>

#include "codegen/cuda/nest/product.hpp"

namespace ricci::cuda {

/// The product inside the nest's sum, if there is one. Its rows, and its columns, are each either all reduced by that
/// sum or taken to be all kept: where most of a group is reduced, the rest of it goes to the batch.
std::optional<Product> product_inside(const Nest& nest);

/// Whether the nest's sum reduces all of a group.
bool reduces(const Nest& nest, const Axes& group);

/// The nest of the product, with the axes in `reduced` to be reduced tile by tile.
Nest reduce_in_epilogue(const Nest& nest, const Axes& reduced);

/// Whether a nest that reduces does so along a group.
bool epilogue_reduces(const Nest& nest, const Axes& group);

}  // namespace ricci::cuda
