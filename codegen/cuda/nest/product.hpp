#pragma once

#include <optional>

#include "codegen/cuda/nest/nest.hpp"

namespace ricci::cuda {

/// One side of a product: a part of its term.
struct Factor {
  enum class Kind : std::uint8_t {
    plain,     ///< A load under casts, so zeros in memory give zeros.
    local,     ///< Any other function of one load.
    compound,  ///< Anything else. It has to be stored before it is multiplied.
  };

  ir::Scalar value{};
  Kind kind = Kind::plain;
  std::size_t load = 0;  ///< Unless it is compound.
  Operand operand{};     ///< That of the load. For a compound factor, only the order of its axes and its bytes.
};

/// A nest's `ir::Contraction`, with its factors as operands and each group of axes in an order.
struct Product {
  Factor left{};
  Factor right{};
  Axes batch{};
  Axes m{};  ///< Parallel axes that the right factor does not vary on.
  Axes n{};
  Axes k{};

  /// Whether the factors are multiplied and the terms added, as the tensor cores do.
  bool is_bilinear = false;
};

Factor make_factor(const Nest& nest, ir::Scalar value);

/// What a factor is cast from, or else the factor itself.
const ir::Scalar& uncast(const Factor& factor);

std::optional<Product> as_product(const Nest& nest);

/// The axes of a factor with these `lines` (M or N): K, the lines, then the batch.
Axes factor_axes(const Product& product, const Axes& lines);

/// Whether an operand's fastest axis is the fastest of a group too.
bool runs_along(const Operand& operand, const Axes& group);

/// The same product with its factors exchanged.
Product transposed(Product product);

}  // namespace ricci::cuda
