#include "compiler/fusion/rounding.hpp"

#include <algorithm>
#include <utility>

#include "compiler/fusion/form.hpp"
#include "compiler/ir/rewrite.hpp"

namespace ricci::fusion {
namespace {

using ir::Scalar;

/// How often a product must use each element of each factor to fill the tiles of a tensor core.
constexpr double least_reuse = 8;

/// A smaller product takes no longer than a launch, even unrounded.
constexpr double least_terms = 0x1p27;

bool is_large_product(const ir::Group& group, const ir::Stage& stage) {
  const bool is_product = stage.combiner == ir::Function::add && as_call(stage.body, ir::Function::multiply) != nullptr;
  if (!is_product || stage.body.type != DType::f32) return false;
  const Variation variation(group);
  const auto count = [&](const Scalar& value) { return positions(group.axes, variation.of(value)); };
  const double terms = count(stage.body);
  return terms >= least_terms && std::ranges::all_of(arguments_of(stage.body), [&](const Scalar& factor) {
           return least_reuse * count(factor) <= terms;
         });
}

void round_factor(Scalar& factor, DType type) {
  const ir::Call* widening = as_call(factor, ir::Function::cast);
  if (widening != nullptr && widening->arguments.front().type == type) return;
  factor = cast(cast(std::move(factor), type), DType::f32);
}

}  // namespace

void round_if_large(ir::Group& group, std::size_t stage) {
  const std::optional<DType> type = group.stages[stage].numerics.round_factors_to;
  if (!type || !is_large_product(group, group.stages[stage])) return;
  for (Scalar& factor : arguments_of(group.stages[stage].body)) round_factor(factor, *type);
}

}  // namespace ricci::fusion
