// What a shape-free plan needs of an einsum before it knows the extents, and of its order.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/order/finder.hpp"
#include "compiler/order/network.hpp"
#include "ricci/expression.hpp"
#include "ricci/spec.hpp"

namespace ricci::shape_free {

/// The label of each axis of each operand. They count from 0, and the first are the output's axes in order.
struct Labelling {
  std::vector<std::vector<order::Label>> operands{};
  std::size_t rank = 0;  ///< Of the output.
  std::size_t count = 0;
};

using Specs = std::span<const std::reference_wrapper<const Spec>>;

/// Only the operands' ranks count. Throws for a mistake of syntax, and if those do not fit.
Labelling label(Expression einsum, Specs inputs);

/// That of each label; nothing if the operands disagree.
std::optional<Shape> extents_of(const Labelling& labelling, Specs inputs);

/// The extent that stands for all within about a fifth of it, when an order is chosen.
double rounded_extent(std::int64_t extent);

/// Whether there is only one way to contract the operands.
bool has_one_order(const Labelling& labelling);

/// The steps of an einsum whose arithmetic is in this type. They depend on the extents only through `rounded_extent`.
order::Tree find_tree(const Labelling& labelling, Specs inputs, DType type, const compiler::Rates& rates,
                      order::Finder& finder);

}  // namespace ricci::shape_free
