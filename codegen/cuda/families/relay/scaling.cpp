#include "codegen/cuda/families/relay/scaling.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/analysis/online.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::cuda::relay {
namespace {

using ir::call;
using ir::Function;
using ir::Scalar;

bool is_widened(const Scalar& factor) {
  return as_call(factor, Function::cast) != nullptr && ir::is_half_float(arguments_of(factor).front().type);
}

class Scaler {
 public:
  Scaler(const Nest& nest, const AddHelper& add_helper) : nest_(nest), bound_(nest.bound), add_helper_(add_helper) {}

  Nest run() && {
    for (std::size_t index = 0; index < kernel().reductions.size(); ++index) {
      const ir::Reduce& sum = kernel().reductions[index];
      if (sum.numerics.round_factors_to != DType::f16 || sum.body.type != DType::f32) continue;
      const std::vector<Scalar> factors = fused_factors(sum.combiner, sum.body);
      if (factors.empty()) continue;
      if (std::ranges::none_of(factors, ir::reads_reduction)) {
        scale_score(index, factors);
      } else {
        scale_weighting(index, factors);
      }
    }
    return units_.empty() ? nest_ : make_nest(std::move(bound_));
  }

 private:
  ir::Kernel& kernel() { return bound_.kernel; }

  void scale_score(std::size_t index, std::vector<Scalar> factors) {
    for (Scalar& factor : factors) {
      if (!is_widened(factor)) scale_readers(kernel(), index, round(factor, kernel().reductions[index].axes));
    }
    kernel().reductions[index].body = call(Function::multiply, std::move(factors));
  }

  void scale_weighting(std::size_t index, std::vector<Scalar> factors) {
    if (reads_reduction(factors.back())) std::swap(factors.front(), factors.back());
    if (reads_reduction(factors.back()) || is_widened(factors.back())) return;
    const Axes columns = without(varying_axes(kernel(), factors.back()), varying_axes(kernel(), factors.front()));
    if (columns.empty()) return;
    factors.front() = call(Function::multiply, {factors.front(), round(factors.back(), columns)});
    kernel().reductions[index].body = call(Function::multiply, std::move(factors));
  }

  /// Rounds a factor in units that are the same along `places`, and returns those.
  Scalar round(Scalar& factor, const Axes& places) {
    auto known = std::ranges::find(units_, std::pair(factor, places), &Unit::source);
    if (known == units_.end()) known = units_.insert(known, {{factor, places}, store_units(factor, places)});
    factor = cast(cast(call(Function::divide, {factor, known->value}), DType::f16), DType::f32);
    return known->value;
  }

  /// They bring the largest finite element of each line to between 2^14 and 2^15.
  Scalar store_units(const Scalar& factor, const Axes& places) {
    const auto number = [](double value) { return ir::real_constant(value, DType::f32); };
    const Axes lines = ordered_as(largest_input(nest_), without(varying_axes(kernel(), factor), places));
    const auto bytes = static_cast<std::int64_t>(sizeof(float)) * volume(lines, nest_.extents);
    const std::int64_t offset = add_helper_(bytes, [&](std::int64_t start) {
      BoundKernel writer = bound_;
      const Scalar magnitude =
          call(Function::select, {call(Function::isfinite, {factor}), call(Function::abs, {factor}), number(0)});
      writer.kernel.reductions.push_back({places, Function::max, magnitude});
      const Scalar peak =
          call(Function::max, {result_of(writer.kernel, writer.kernel.reductions.size() - 1), number(0x1p-100)});
      const Scalar exponent = call(Function::floor, {call(Function::log2, {peak})});
      writer.kernel.stores = {{add_scratch(writer, DType::f32, lines, start),
                               call(Function::exp2, {call(Function::subtract, {exponent, number(14)})})}};
      return writer;
    });
    return add_load(kernel(), add_scratch(bound_, DType::f32, lines, offset));
  }

  struct Unit {
    std::pair<Scalar, Axes> source;
    Scalar value;
  };

  const Nest& nest_;
  BoundKernel bound_;
  const AddHelper& add_helper_;
  std::vector<Unit> units_;
};

}  // namespace

Nest with_scaled_factors(const Nest& nest, const AddHelper& add_helper) { return Scaler(nest, add_helper).run(); }

}  // namespace ricci::cuda::relay
