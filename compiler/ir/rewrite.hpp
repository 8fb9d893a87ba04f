// What passes take definitions apart with.
#pragma once

#include <span>
#include <vector>

#include "compiler/ir/program.hpp"

namespace ricci::ir {

/// A computation in the terms of some definition, that is, over its axes and its loads.
struct Part {
  std::vector<AxisId> kept{};
  std::vector<AxisId> reduced{};
  Scalar body{};
};

/// The axes that the subscripts use, in rising order.
std::vector<AxisId> varying_axes(const Load& load);

/// The axes that the loads and positions of `scalar` use, in rising order.
std::vector<AxisId> varying_axes(const Definition& definition, const Scalar& scalar);

/// The operands of a nest of products, from left to right. Anything else is its own one factor.
std::vector<Scalar> factors_of(const Scalar& scalar);

/// The product as a balanced tree, so that even thousands of factors nest only a little.
Scalar product_of(std::span<const Scalar> factors);

/// `whole` with `part` as all that it computes, and without the axes and loads that this leaves unused.
Definition narrow(const Definition& whole, const Part& part);

/// Appends to the program a definition that stores `part` in a new temporary, and returns the value with which `whole`
/// reads it back. `whole` must not be in the program meanwhile: a pass appends it after all its parts.
Scalar extract(Program& program, Definition& whole, const Part& part, DType stored_type);

}  // namespace ricci::ir
