#include "compiler/fusion/rounding.hpp"

#include <algorithm>
#include <utility>

#include "compiler/analysis/contraction.hpp"

namespace ricci::fusion {
namespace {

using ir::Scalar;

/// How often a product must use each element of each factor to fill the tiles of a tensor core.
constexpr double least_reuse = 8;

/// A smaller product takes no longer than a launch, even unrounded.
constexpr double least_terms = 0x1p27;

bool is_large_product(const ir::Dag& dag, std::size_t reduction) {
  const std::optional<ir::Contraction> product = as_bilinear(dag, reduction);
  return product && dag.total(reduction).type == DType::f32 &&
         is_worth_rounding(dag.positions(working_axes(dag.total(reduction))),
                           std::min(dag.positions(product->m), dag.positions(product->n)));
}

void round_factor(Scalar& factor, DType type) {
  const ir::Call* widening = as_call(factor, ir::Function::cast);
  if (widening != nullptr && widening->arguments.front().type == type) return;
  factor = cast(cast(std::move(factor), type), DType::f32);
}

}  // namespace

bool is_worth_rounding(double terms, double reuse) { return terms >= least_terms && reuse >= least_reuse; }

void round_if_large(ir::Group& group, std::size_t reduction) {
  const std::optional<DType> type = group.reductions[reduction].numerics.round_factors_to;
  if (!type || !is_large_product(dag_of(group), reduction)) return;
  for (Scalar& factor : arguments_of(group.reductions[reduction].body)) round_factor(factor, *type);
}

}  // namespace ricci::fusion
