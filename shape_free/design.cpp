#include "shape_free/design.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/shape_free/work.hpp"
#include "compiler/support/parallel.hpp"

namespace ricci::shape_free {
namespace {

bool has(const Form& form, std::size_t tensor) { return Work{form.operation}.has(tensor); }

DType type_of(const Form& form, std::size_t tensor) { return tensor == result ? form.output : form.input; }

bool is_in_vectors(const FormAxis& axis) { return std::ranges::count(axis.strides, Stride::vectors) > 0; }

/// Those of a dense tensor, with any axis of neighbours first, and then that of the lanes.
std::vector<std::int64_t> typical_strides(const Design& design, std::size_t tensor) {
  const Form& form = design.form;
  const auto is_dense = [&](std::size_t axis) {
    return form.axes[axis].strides[tensor] == Stride::unit || form.axes[axis].strides[tensor] == Stride::vectors;
  };
  std::vector<std::size_t> order(form.rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t axis) { return std::pair(is_dense(axis), axis == form.lane_axis); });

  std::vector<std::int64_t> strides(form.rank);
  std::int64_t size = is_dense(order.front()) ? 1 : 2;
  for (const std::size_t axis : order) {
    if (form.axes[axis].strides[tensor] != Stride::none) {
      strides[axis] = std::exchange(size, size * design.typical[axis]);
    }
  }
  return strides;
}

/// An axis in vectors is two of the kernel's: the vectors, and after all the others the places in one.
ir::Access access_of(const Design& design, std::size_t tensor, ir::Kernel& kernel) {
  const Form& form = design.form;
  const DType type = type_of(form, tensor);
  const std::int64_t multiple =
      std::max<std::int64_t>(form.alignments[tensor] / static_cast<std::int64_t>(size_of(type)), 1);
  const std::vector<std::int64_t> typical = typical_strides(design, tensor);

  std::vector<ir::Size> strides(form.rank, 0);
  for (std::size_t axis = 0; axis < form.rank; ++axis) {
    const Stride kind = form.axes[axis].strides[tensor];
    const std::size_t parameter = stride_parameter(axis, tensor);
    if (kind != Stride::none) strides[axis] = kind == Stride::unit ? 1 : ir::Size(parameter, {typical[axis], multiple});
    if (has_fold(kind)) kernel.folds.insert(parameter);
    if (!is_in_vectors(form.axes[axis])) continue;

    const std::int64_t width = form.axes[axis].multiple;
    strides.push_back(kind == Stride::vectors ? 1 : kind == Stride::broadcast ? 0 : strides[axis]);
    strides[axis] = has_fold(kind) ? ir::Size(parameter, {width, multiple}) : strides[axis] * width;
  }
  kernel.buffers.push_back({type, static_cast<std::size_t>(form.alignments[tensor])});
  return make_access(kernel.buffers.size() - 1, strides);
}

}  // namespace

Design::Design(Operation operation, DType input, DType output, const std::vector<AxisDesign>& axes,
               std::size_t lane_axis)
    : form{.operation = operation, .input = input, .output = output, .rank = axes.size(), .lane_axis = lane_axis} {
  for (const auto& [strides, extent, multiple] : axes) {
    FormAxis& axis = form.axes.at(typical.size()) = {.is_summed = strides[result] == '-', .multiple = multiple};
    for (const std::size_t tensor : {left, right, result}) {
      if (has(form, tensor)) axis.strides[tensor] = static_cast<Stride>(stride_letters.find(strides[tensor]));
    }
    typical.push_back(extent);
  }
  for (const std::size_t tensor : {left, right, result}) {
    form.alignments[tensor] = static_cast<std::int64_t>(size_of(ir::part_type(type_of(form, tensor))));
  }
}

ir::Kernel kernel_of(const Design& design) {
  const Form& form = design.form;
  ir::Kernel kernel{.axes = std::vector<ir::Extent>(form.rank)};
  std::vector<ir::AxisId> summed;
  for (std::size_t axis = 0; axis < form.rank; ++axis) {
    const FormAxis& own = form.axes[axis];
    const std::int64_t width = is_in_vectors(own) ? own.multiple : 1;
    kernel.axes[axis] = ir::Extent(extent_parameter(axis), {design.typical[axis] / width, own.multiple / width});
    if (is_in_vectors(own)) kernel.axes.emplace_back(width);
    if (own.is_summed) summed.push_back(axis);
  }

  std::vector<ir::Scalar> factors;
  for (const std::size_t tensor : {left, right}) {
    if (!has(form, tensor)) continue;
    kernel.loads.push_back(access_of(design, tensor, kernel));
    factors.push_back({form.input, ir::Loaded{tensor}});
  }

  ir::Scalar value =
      factors.empty() ? ir::identity(ir::Function::add, ir::arithmetic_type(form.output)) : factors.front();
  if (form.operation >= Operation::sum) {
    for (ir::Scalar& factor : factors) factor = ir::cast(factor, ir::arithmetic_type(form.input));
    value = ir::product_of(factors);
  }
  if (!summed.empty()) {
    kernel.reductions.push_back({summed, ir::Function::add, std::move(value)});
    value = result_of(kernel, 0);
  }
  kernel.stores.push_back({access_of(design, result, kernel), ir::cast(std::move(value), form.output)});
  verify(kernel);
  return canonicalize(std::move(kernel));
}

runtime::Recipe recipe_of(const Design& design, const std::string& target, codegen::Routine routine,
                          codegen::Binary binary) {
  for (codegen::Argument& argument : routine.arguments) {
    if (!argument.buffer) continue;
    argument = {.parameter =
                    runtime::address_parameter(has(design.form, *argument.buffer) ? *argument.buffer : result)};
  }
  return runtime::shipped_recipe(target, std::move(routine), std::move(binary));
}

runtime::Shipment make_shipment(std::string target, const Machine& machine, const std::vector<Maker>& makers) {
  std::vector<std::pair<Form, runtime::Recipe>> made(makers.size());
  parallel_for(made.size(), [&](std::size_t number) { made[number] = makers[number](number); });
  std::ranges::stable_sort(made, {}, [](const auto& each) { return each.first.kind(); });

  runtime::Shipment shipment{std::move(target), machine};
  for (auto& [form, recipe] : made) {
    shipment.forms.push_back(form);
    shipment.recipes.push_back(std::move(recipe));
  }
  return shipment;
}

}  // namespace ricci::shape_free
