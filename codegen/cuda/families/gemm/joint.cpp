#include "codegen/cuda/families/gemm/joint.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "codegen/cuda/families/assembly.hpp"
#include "compiler/analysis/weighted_sum.hpp"

namespace ricci::cuda::gemm {
namespace {

std::optional<Product> product_numbered(const Nest& nest, std::size_t reduction) {
  BoundKernel bound = nest.bound;
  const ir::Scalar total = result_of(bound.kernel, reduction);
  if (total.type != DType::f32) return std::nullopt;
  bound.kernel.stores = {{add_scratch(bound, total.type, nest.parallel, 0), total}};
  return as_product(make_nest(std::move(bound)));
}

std::vector<Joint> as_sum(const Nest& nest, const std::vector<std::size_t>& products, const ir::Weights& weights) {
  BoundKernel bound = nest.bound;
  for (const std::size_t other : std::span(products).subspan(1)) {
    replace_total(bound.kernel, result_of(bound.kernel, other), ir::constant(0, DType::f32));
  }
  const Product first = product_numbered(nest, products.front()).value();
  std::vector<Joint> joints;
  for (const Product& sides : {first, transposed(first)}) {
    Joint& joint = joints.emplace_back(Joint{make_nest(bound), sides});
    for (const std::size_t other : std::span(products).subspan(1)) {
      Product added = product_numbered(nest, other).value();
      if (added.m != sides.m) added = transposed(std::move(added));
      if (added.m != sides.m || added.n != sides.n) return {};
      joint.companions.addends.push_back({std::move(added), weights.at(other)});
    }
  }
  return joints;
}

std::vector<Joint> as_siblings(const Nest& nest) {
  const Product first = product_numbered(nest, nest.sums.front()).value();
  const Product second = product_numbered(nest, nest.sums.back()).value();
  for (const Product& one : {first, transposed(first)}) {
    for (const Product& other : {second, transposed(second)}) {
      if (one.left.value == other.left.value && one.m == other.m && one.n == other.n) {
        return {{nest, one, {other.right}}};
      }
    }
  }
  return {};
}

}  // namespace

std::vector<std::size_t> products_in(const Nest& nest) {
  std::vector<std::size_t> reductions = reductions_in(nest.epilogue.values);
  const auto is_product = [&](std::size_t reduction) {
    const std::optional<Product> product = product_numbered(nest, reduction);
    return product && product->is_bilinear && !product->m.empty() && !product->n.empty() &&
           product->left.kind == Factor::Kind::plain && product->right.kind == Factor::Kind::plain;
  };
  if (reductions.size() < 2 || !stores_by_tiles(nest) || !std::ranges::all_of(reductions, is_product)) return {};
  std::ranges::stable_sort(reductions, std::greater(), [&](std::size_t reduction) {
    return volume(nest.kernel().reductions[reduction].axes, nest.extents);
  });
  return reductions;
}

std::vector<Joint> joints_of(const Nest& nest, const std::vector<std::size_t>& products) {
  if (const std::optional<ir::Weights> weights = common_weights(nest.epilogue.values, products)) {
    return as_sum(nest, products, *weights);
  }
  return products.size() == 2 && nest.sums.size() == 2 ? as_siblings(nest) : std::vector<Joint>();
}

codegen::Implementation one_by_one(const Nest& nest, const std::vector<std::size_t>& products,
                                   const Settings& settings) {
  Assembly assembly(settings);
  BoundKernel last = nest.bound;
  for (const std::size_t other : std::span(products).subspan(1)) {
    BoundKernel writer = nest.bound;
    const ir::Scalar total = result_of(writer.kernel, other);
    const Axes order = among(nest.parallel, varying_axes(writer.kernel, total));
    const std::int64_t offset = assembly.allocate(exact_volume(order, writer.kernel) * std::int64_t{sizeof(float)});
    writer.kernel.stores = {{add_scratch(writer, total.type, order, offset), total}};
    assembly.add_kernel(writer);
    replace_total(last.kernel, total, add_load(last.kernel, add_scratch(last, total.type, order, offset)));
  }
  assembly.add_kernel(last);
  return assembly.take();
}

}  // namespace ricci::cuda::gemm
