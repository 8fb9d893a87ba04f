#include "codegen/cuda/families/epilogue_reduction.hpp"

#include <algorithm>

#include "codegen/cuda/families/assembly.hpp"

namespace ricci::cuda {

std::optional<Product> product_inside(const Nest& nest) {
  if (nest.sums.size() != 1 || reductions_in(nest.term.values).empty()) return {};
  std::optional<Product> product = as_product(reduce_in_epilogue(nest, nest.summed));
  if (!product) return {};
  for (Axes* group : {&product->m, &product->n}) {
    constexpr std::int64_t enough_for_a_tile = 32;
    const Axes reduced = among(*group, nest.summed);
    const Axes kept = without(*group, nest.summed);
    if (volume(reduced, nest.extents) < std::min(enough_for_a_tile, volume(kept, nest.extents))) continue;
    *group = reduced;
    product->batch = joined(product->batch, kept);
  }
  return product;
}

bool reduces(const Nest& nest, const Axes& group) { return !group.empty() && without(group, nest.summed).empty(); }

Nest reduce_in_epilogue(const Nest& nest, const Axes& reduced) {
  return make_reducing_nest(partial_sums(nest, joined(nest.parallel, without(nest.summed, reduced))));
}

bool epilogue_reduces(const Nest& nest, const Axes& group) {
  return nest.epilogue_reduction && !group.empty() && nest.output().strides[group.front()] == 0;
}

}  // namespace ricci::cuda
