#include "codegen/cuda/product.hpp"

#include <utility>

namespace ricci::cuda {
namespace {

/// A load under any number of one-argument calls.
std::optional<Factor> as_factor(const Nest& nest, ir::Scalar value) {
  ir::Scalar* inner = &value;
  while (auto* call = std::get_if<ir::Call>(&inner->node)) {
    if (call->arguments.size() != 1) return std::nullopt;
    inner = &call->arguments.front();
  }
  auto* loaded = std::get_if<ir::Loaded>(&inner->node);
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

Product transposed(Product product) {
  std::swap(product.left, product.right);
  std::swap(product.rows, product.columns);
  return product;
}

}  // namespace ricci::cuda
