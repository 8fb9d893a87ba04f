#include "codegen/cuda/families/gemm/gather.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cuda::gemm {
namespace {

/// A number up to `most` that divides both it and every value of an integer.
std::int64_t common_divisor(const ir::Scalar& value, std::int64_t most) {
  if (const auto* number = std::get_if<ir::Constant>(&value.node)) {
    return std::gcd(std::get<std::int64_t>(number->value) % most, most);
  }
  const bool is_sum = as_call(value, ir::Function::add) != nullptr;
  if (!is_sum && as_call(value, ir::Function::multiply) == nullptr) return 1;
  const std::int64_t first = common_divisor(arguments_of(value)[0], most);
  const std::int64_t second = common_divisor(arguments_of(value)[1], most);
  return is_sum ? std::gcd(first, second) : std::gcd(first * second, most);
}

}  // namespace

std::optional<Gather> as_gather(const Nest& nest, const Product& product) {
  const auto* load = std::get_if<ir::GuardedLoad>(&uncast(product.right).node);
  if (load == nullptr || !nest.parameters.empty()) return std::nullopt;
  const auto is_of_batch = [&](const ir::Scalar& value) {
    return without(varying_axes(nest.kernel(), value), product.batch).empty() && reductions_in({&value, 1}).empty();
  };
  const ir::Call* shift = as_call(load->arguments.back(), ir::Function::multiply);
  const auto* stride = shift == nullptr ? nullptr : std::get_if<ir::Constant>(&shift->arguments.back().node);
  if (stride == nullptr || !std::ranges::all_of(load->arguments, is_of_batch)) return std::nullopt;
  return Gather{nest.loads[load->load], std::get<std::int64_t>(stride->value),
                ir::call(ir::Function::select, {load->arguments.front(), cast(shift->arguments.front(), DType::i32),
                                                ir::constant(-1, DType::i32)})};
}

std::optional<Guard> take_guard(const Nest& nest, Factor& factor) {
  const ir::Scalar guarded = ir::without_casts(factor.value);
  const auto* load = std::get_if<ir::GuardedLoad>(&guarded.node);
  if (load == nullptr || !reductions_in(load->arguments).empty()) return std::nullopt;
  Guard guard{load->arguments.front(), load->arguments.back()};
  factor = make_factor(nest, replaced(factor.value, guarded, {guarded.type, ir::Loaded{load->load}}));
  Operand& operand = factor.operand;
  const Axes tested = joined(varying_axes(nest.kernel(), guard.holds), varying_axes(nest.kernel(), guard.shift));
  const bool is_ragged = operand.order.empty() || contains(tested, operand.order.front());
  operand.widest = is_ragged ? 1 : common_divisor(guard.shift, operand.widest);
  return guard;
}

std::optional<ir::Scalar> take_widening(const Nest& nest, Factor& factor) {
  const ir::Call* narrowing = as_call(uncast(factor), ir::Function::cast);
  const bool is_rounded = narrowing != nullptr && ir::is_half_float(uncast(factor).type);
  ir::Scalar value =
      is_rounded && narrowing->arguments.front().type == DType::f32 ? narrowing->arguments.front() : factor.value;
  const Body body = make_body(nest.kernel(), {value});
  if (body.can_fault || !reductions_in(body.values).empty()) return std::nullopt;
  for (const std::size_t load : body.inputs) {
    const Operand& narrow = nest.loads[load];
    if (narrow.element_bytes() != 1 || narrow.order.size() != factor.operand.order.size()) continue;
    factor = make_factor(nest, ir::cast({narrow.type, ir::Loaded{load}}, DType::f32));
    return value;
  }
  return std::nullopt;
}

}  // namespace ricci::cuda::gemm
