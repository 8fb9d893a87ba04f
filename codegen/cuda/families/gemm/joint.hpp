// Kernels whose epilogue reads several products.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/product.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda::gemm {

/// A further product whose terms go into the first one's sums, so many times each.
struct Addend {
  Product product{};
  double weight = 1;
};

/// What shares the tiles of a product.
struct Companions {
  std::optional<Factor> sibling{};  ///< The right factor of a second product with the same left one.
  std::vector<Addend> addends{};

  bool empty() const { return !sibling && addends.empty(); }
};

struct Joint {
  Nest nest{};  ///< Its epilogue reads one sum for the product and all its addends.
  Product product{};
  Companions companions{};
};

/// The products of plain factors that the epilogue reads, the longest first, if it reads several and nothing else.
std::vector<std::size_t> products_in(const Nest& nest);

/// Each way round in which those can share their tiles.
std::vector<Joint> joints_of(const Nest& nest, const std::vector<std::size_t>& products);

/// A kernel for each of them, of which the last has the epilogue.
codegen::Implementation one_by_one(const Nest& nest, const std::vector<std::size_t>& products,
                                   const Settings& settings);

}  // namespace ricci::cuda::gemm
