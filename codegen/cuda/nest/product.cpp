#include "codegen/cuda/nest/product.hpp"

#include <algorithm>
#include <utility>

namespace ricci::cuda {
namespace {

bool is_cast_load(const ir::Scalar& value) {
  if (const ir::Call* cast = as_call(value, ir::Function::cast)) return is_cast_load(cast->arguments.front());
  return std::holds_alternative<ir::Loaded>(value.node);
}

/// Collects the largest parts of `value` that vary, but along fewer than `all` of the parallel axes. What cannot be
/// taken apart is a factor too. Stops once there are too many.
void find_factors(const Nest& nest, const ir::Scalar& value, std::size_t all, std::vector<ir::Scalar>& factors) {
  if (factors.size() > 2) return;
  const Axes axes = varying_axes(nest.kernel(), value);
  if (axes.empty()) return;
  if (std::holds_alternative<ir::Call>(value.node) && !is_cast_load(value) &&
      among(axes, nest.parallel).size() == all) {
    for (const ir::Scalar& argument : arguments_of(value)) find_factors(nest, argument, all, factors);
  } else if (std::ranges::find(factors, value) == factors.end()) {
    factors.push_back(value);
  }
}

}  // namespace

Factor make_factor(const Nest& nest, ir::Scalar value) {
  const Body body = make_body(nest.kernel(), {value});
  if (body.is_local && body.inputs.size() == 1) {
    const Factor::Kind kind = is_cast_load(value) ? Factor::Kind::plain : Factor::Kind::local;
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
  const ir::Stage& stage = nest.kernel().stages[nest.sums.front()];
  const std::size_t all = among(varying_axes(nest.kernel(), stage.body), nest.parallel).size();
  std::vector<ir::Scalar> factors;
  find_factors(nest, stage.body, all, factors);
  if (factors.size() != 2) return {};

  const ir::Call* multiply = as_call(stage.body, ir::Function::multiply);
  Product product{
      .left = make_factor(nest, factors[0]),
      .right = make_factor(nest, factors[1]),
      .depth = nest.summed,
      .is_bilinear = stage.combiner == ir::Function::add && multiply != nullptr && multiply->arguments == factors};
  for (const Factor* factor : {&product.left, &product.right}) {
    // To store a factor that is read only once would gain nothing.
    if (factor->kind == Factor::Kind::compound && among(factor->operand.order, nest.parallel).size() == all) return {};
  }
  // A factor may be stored by a kernel that sums in another order than its other readers do.
  const auto stages_of = [&](const ir::Scalar& value) {
    return with_sources(nest.kernel(), stages_in(std::span(&value, 1)));
  };
  const std::vector<std::size_t> in_left = stages_of(factors[0]);
  const std::vector<std::size_t> in_right = stages_of(factors[1]);
  const std::vector<std::size_t> in_finish =
      with_sources(nest.kernel(), without(stages_in(nest.finish.values), nest.sums));
  if (!among(in_left, in_right).empty() || !among(joined(in_left, in_right), in_finish).empty()) return {};
  for (const ir::AxisId axis : nest.parallel) {
    const bool along_left = product.left.operand.strides[axis] != 0;
    const bool along_right = product.right.operand.strides[axis] != 0;
    (!along_right ? product.rows : along_left ? product.batch : product.columns).push_back(axis);
  }
  return product;
}

Axes factor_axes(const Product& product, const Axes& lines) {
  return joined(joined(product.depth, lines), product.batch);
}

bool runs_along(const Operand& operand, const Axes& group) {
  return !group.empty() && !operand.order.empty() && operand.order.front() == group.front();
}

Product transposed(Product product) {
  std::swap(product.left, product.right);
  std::swap(product.rows, product.columns);
  return product;
}

}  // namespace ricci::cuda
