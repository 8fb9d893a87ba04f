#include "codegen/cuda/nest/product.hpp"

#include <algorithm>
#include <utility>
#include "compiler/analysis/contraction.hpp"
#include "compiler/ir/rewrite.hpp"

namespace ricci::cuda {
namespace {

Factor::Kind kind_of_local(const ir::Scalar& value) {
  return std::holds_alternative<ir::Loaded>(without_casts(value).node) ? Factor::Kind::plain : Factor::Kind::local;
}

}  // namespace

Factor make_factor(const Nest& nest, ir::Scalar value) {
  const Body body = make_body(nest.kernel(), {value});
  if (body.is_local && body.inputs.size() == 1) {
    const Factor::Kind kind = kind_of_local(value);
    return {std::move(value), kind, body.inputs.front(), nest.loads[body.inputs.front()]};
  }
  Operand operand{.type = value.type, .strides = PerAxis(nest.extents.size())};
  operand.order = ordered_as(largest_input(nest), varying_axes(nest.kernel(), value));
  for (const ir::AxisId axis : operand.order) operand.strides[axis] = 1;
  operand.bytes =
      static_cast<double>(volume(operand.order, nest.extents)) * static_cast<double>(operand.element_bytes());
  return {std::move(value), Factor::Kind::compound, 0, std::move(operand)};
}

const ir::Scalar& uncast(const Factor& factor) {
  const ir::Call* cast = as_call(factor.value, ir::Function::cast);
  return cast == nullptr ? factor.value : cast->arguments.front();
}

std::optional<Product> as_product(const Nest& nest) {
  if (nest.sums.size() != 1) return {};
  const ir::Dag dag = dag_of(nest.kernel());
  const std::optional<ir::Contraction> contraction = as_contraction(dag, nest.sums.front());
  if (!contraction) return {};

  Product product{.left = make_factor(nest, to_scalar(dag, contraction->a.node)),
                  .right = make_factor(nest, to_scalar(dag, contraction->b.node)),
                  .k = nest.summed,
                  .is_bilinear = contraction->is_bilinear};
  // To store a factor that is read only once would gain nothing.
  if (product.left.kind == Factor::Kind::compound && contraction->n.empty()) return {};
  if (product.right.kind == Factor::Kind::compound && contraction->m.empty()) return {};
  // A factor may be stored by a kernel that sums in another order than its other readers do.
  const auto reductions_of = [&](const ir::Scalar& value) {
    return with_sources(nest.kernel(), reductions_in(std::span(&value, 1)));
  };
  const std::vector<std::size_t> in_left = reductions_of(product.left.value);
  const std::vector<std::size_t> in_right = reductions_of(product.right.value);
  const std::vector<std::size_t> in_epilogue =
      with_sources(nest.kernel(), without(reductions_in(nest.epilogue.values), nest.sums));
  if (!among(in_left, in_right).empty() || !among(joined(in_left, in_right), in_epilogue).empty()) return {};
  for (const ir::AxisId axis : nest.parallel) {
    (contraction->batch.contains(axis) ? product.batch
     : contraction->n.contains(axis)   ? product.n
                                       : product.m)
        .push_back(axis);
  }
  return product;
}

Axes factor_axes(const Product& product, const Axes& lines) { return joined(joined(product.k, lines), product.batch); }

bool runs_along(const Operand& operand, const Axes& group) {
  return !group.empty() && !operand.order.empty() && operand.order.front() == group.front();
}

Product transposed(Product product) {
  std::swap(product.left, product.right);
  std::swap(product.m, product.n);
  return product;
}

}  // namespace ricci::cuda
