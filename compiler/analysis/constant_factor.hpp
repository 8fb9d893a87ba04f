// Sums of products with a constant operand.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/analysis/axis_set.hpp"
#include "compiler/ir/group.hpp"

namespace ricci::ir {

/// A factor that is a constant operand, each of whose subscripts is an axis or a number.
struct ConstantFactor {
  std::size_t factor = 0;  ///< Its place in `factors_of`.
  Load load{};
  const Spec* spec = nullptr;
  AxisSet axes{};

  std::span<const Nonzero> nonzeros() const { return *spec->nonzeros; }
};

/// The spec of a tensor whose nonzeros are known; null for any other.
const Spec* known_values(const Tensor& tensor);

/// Whether a factor is a plain load of a constant, with at most casts and conjugates.
bool is_constant_operand(const Program& program, std::span<const Load> loads, const Scalar& factor);

/// Of those that vary along a reduced axis, the one with the fewest nonzeros for its size.
std::optional<ConstantFactor> find_constant_factor(const Program& program, std::span<const Load> loads,
                                                   const Scalar& term, const AxisSet& reduced);

std::optional<ConstantFactor> find_constant_factor(const Program& program, const Definition& definition);

/// Whether one of its reductions is to be unrolled.
bool drops_zeros(const Group& group);

/// That reduction, and its constant, if the group can be unrolled along the constant's axes: it has one store, and any
/// other reduction is a segment along another axis.
std::optional<std::pair<std::size_t, ConstantFactor>> find_unrolling(const Program& program, const Group& group);

}  // namespace ricci::ir
