#pragma once

#include <span>
#include <vector>

#include "compiler/ir/program.hpp"
#include "ricci/order.hpp"

namespace ricci::runtime {

/// An einsum as it is built, with a definition that has an axis for each label. Throws for index statements.
ir::Program build_einsum(Expression expression, std::span<const Spec> inputs, std::optional<DType> dtype = {});

/// How `cost_of` has ranks divide the work: the labels that are cut, each with the thickness of a part.
std::vector<Slice> choose_parts(Expression expression, std::span<const Spec> inputs, const Order& order,
                                const CostOptions& options);

}  // namespace ricci::runtime
