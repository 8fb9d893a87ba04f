#include "codegen/cuda/product.hpp"

#include <utility>

namespace ricci::cuda {
namespace {

/// The load under any number of casts, if that is all there is to `value`.
ir::Loaded* load_under(ir::Scalar& value) {
  auto* call = std::get_if<ir::Call>(&value.node);
  if (call != nullptr && call->function == ir::Function::cast) return load_under(call->arguments.front());
  return std::get_if<ir::Loaded>(&value.node);
}

std::optional<Factor> as_factor(const Nest& nest, ir::Scalar value) {
  ir::Loaded* loaded = load_under(value);
  if (loaded == nullptr) return std::nullopt;
  const Operand& operand = nest.inputs[std::exchange(loaded->load, 0)];
  return Factor{operand, std::move(value)};
}

}  // namespace

std::optional<Product> as_product(const Nest& nest) {
  const auto* call = std::get_if<ir::Call>(&nest.term.node);
  if (nest.combiner != ir::Function::add || call == nullptr || call->function != ir::Function::multiply) return {};
  auto left = as_factor(nest, call->arguments[0]);
  auto right = as_factor(nest, call->arguments[1]);
  if (!left || !right) return {};

  Product product{.left = std::move(*left), .right = std::move(*right), .depth = nest.summed};
  for (const ir::AxisId axis : nest.parallel) {
    const bool in_left = product.left.operand.strides[axis] != 0;
    const bool in_right = product.right.operand.strides[axis] != 0;
    (!in_right ? product.rows : in_left ? product.batch : product.columns).push_back(axis);
  }
  return product;
}

Axes factor_axes(const Product& product, const Axes& lines) {
  Axes axes = product.depth;
  axes.insert(axes.end(), lines.begin(), lines.end());
  axes.insert(axes.end(), product.batch.begin(), product.batch.end());
  return axes;
}

bool runs_along(const Operand& operand, const Axes& group) {
  return !group.empty() && !operand.order.empty() && operand.order.front() == group.front();
}

Nest with_factors(Nest nest, const Product& product) {
  ir::Scalar right = product.right.value;
  load_under(right)->load = 1;
  nest.inputs = {product.left.operand, product.right.operand};
  nest.term = ir::call(ir::Function::multiply, {product.left.value, right});
  return nest;
}

Product transposed(Product product) {
  std::swap(product.left, product.right);
  std::swap(product.rows, product.columns);
  return product;
}

}  // namespace ricci::cuda
