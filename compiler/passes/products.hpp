#pragma once

#include <cstdint>

#include "compiler/ir/program.hpp"
#include "compiler/order/network.hpp"

namespace ricci::compiler {

/// Which products are broken into steps of two factors.
enum class Products : std::uint8_t {
  all,

  /// Only sums in which no factor varies along all the axes. Any other product takes one pass over its largest factor.
  contractions,
};

/// Whether the definition is a sum of such products. Regrouping rests on products distributing over the combiner.
bool is_among(Products products, const ir::Definition& definition);

/// What the search sees of a product whose factors are isolated. Its labels are the definition's axes.
order::Network network_of(const ir::Program& program, const ir::Definition& definition);

}  // namespace ricci::compiler
