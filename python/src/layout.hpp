// The layout that `numpy.einsum` gives a new result.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ricci/ricci.hpp"

namespace ricci::python {

/// The shape of some row-major memory, and for each axis of the result the one of those that it is.
using Layout = std::pair<Shape, std::vector<std::int64_t>>;

/// An operand's shape, and its strides in elements.
using Steps = std::pair<Shape, Strides>;

/// NumPy's order "K": the axes along which some operand takes the longest steps are outermost. Or else its order "F".
/// Nothing for a result of under two axes, and if the operands do not fit the labels.
std::optional<Layout> choose_layout(Expression einsum, const std::vector<Steps>& operands, bool is_fortran);

}  // namespace ricci::python
