#include "compiler/ir/program.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::ir {
namespace {

std::vector<AxisId> axes_between(AxisId first, AxisId last) {
  std::vector<AxisId> axes(last - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

void accumulate(Affine& sum, const Subscript& subscript, std::int64_t scale) {
  for (const auto& [axis, coefficient] : subscript.terms) sum.coefficients[axis] += scale * coefficient;
  sum.constant += scale * subscript.constant;
}

void verify(const Definition& definition, const Subscript& subscript, const Extent& extent) {
  std::int64_t least = subscript.constant;
  std::int64_t most = subscript.constant;
  for (const auto& [axis, coefficient] : subscript.terms) {
    ensure(axis < definition.axes.size(), "a subscript uses its definition's axes");
    const std::int64_t length = definition.axes[axis].extent.value;
    (coefficient < 0 ? least : most) += coefficient * (length - 1);
  }
  ensure(least >= 0 && most < extent.value, "a subscript stays inside its tensor");
}

DType verify_leaf(const Program& program, const Definition& definition, const Scalar& leaf) {
  if (const auto* position = std::get_if<Position>(&leaf.node)) {
    for (const Subscript::Term& term : position->subscript.terms) {
      ensure(term.axis < definition.axes.size(), "a position uses its definition's axes");
    }
    return DType::i64;
  }
  const std::size_t index = load_of(leaf).value_or(SIZE_MAX);
  ensure(index < definition.loads.size(), "a body reads its definition's loads");
  const Load& load = definition.loads[index];
  const Tensor& tensor = program.tensors[load.tensor];
  if (std::holds_alternative<GuardedLoad>(leaf.node)) {
    ensure(arguments_of(leaf).size() == 1 + tensor.shape.size(), "a guarded load has a shift for each axis");
    return tensor.type;
  }
  // Nothing is read where any axis is empty.
  if (std::ranges::count(definition.axes, Extent{0}, &Axis::extent) > 0) return tensor.type;
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    verify(definition, load.subscripts[axis], tensor.shape[axis]);
  }
  return tensor.type;
}

void verify_result(const Definition& definition, const Tensor& result) {
  ensure(definition.rank <= std::min(definition.axes.size(), max_rank),
         "a definition's output axes are among its axes");
  if (definition.placement.empty()) {
    ensure(std::ranges::equal(std::span(definition.axes).first(definition.rank), result.shape, {}, &Axis::extent),
           "a definition's output axes have its result's shape");
  } else {
    ensure(definition.placement.size() == result.shape.size(), "a placement has a subscript for each axis");
  }
  const bool finds = definition.reduction == Reduction::argmin || definition.reduction == Reduction::argmax;
  ensure(finds || can_cast(definition.body.type, result.type), "a definition's value can be cast to its result's type");
}

void verify(const Program& program, const Definition& definition, const std::vector<bool>& is_known) {
  for (const Load& load : definition.loads) {
    ensure(is_known.at(load.tensor), "a tensor is defined before it is read");
    ensure(load.subscripts.size() == program.tensors[load.tensor].shape.size(), "a load has a subscript for each axis");
  }
  verify(definition.body, [&](const Scalar& leaf) { return verify_leaf(program, definition, leaf); });
  ensure(!is_known.at(definition.result), "a tensor is defined only once");
  ensure(!definition.base || is_known.at(*definition.base), "a tensor is defined before a part of it is replaced");
  verify_result(definition, program.tensors[definition.result]);
}

}  // namespace

std::string_view name_of(Reduction reduction) {
  constexpr std::array names = {"sum", "prod", "min", "max", "mean", "logsumexp", "argmin", "argmax"};
  return names.at(static_cast<std::size_t>(reduction));
}

Function combiner_of(Reduction reduction) {
  constexpr std::array combiners = {Function::add, Function::multiply, Function::min, Function::max};
  ensure(reduction <= Reduction::max, "a reduction is a basic one before its combiner is used");
  return combiners.at(static_cast<std::size_t>(reduction));
}

std::vector<AxisId> output_axes(const Definition& definition) { return axes_between(0, definition.rank); }

std::vector<AxisId> reduced_axes(const Definition& definition) {
  return axes_between(definition.rank, definition.axes.size());
}

std::vector<TensorId> tensors_read(const Definition& definition) {
  std::vector<TensorId> tensors(definition.loads.size());
  std::ranges::transform(definition.loads, tensors.begin(), &Load::tensor);
  if (definition.base) tensors.push_back(*definition.base);
  return tensors;
}

Load element(TensorId tensor, const std::vector<AxisId>& axes) {
  Load load{tensor};
  for (const AxisId axis : axes) load.subscripts.push_back({.terms = {{axis}}});
  return load;
}

Load destination(const Definition& definition) {
  if (definition.placement.empty()) return element(definition.result, output_axes(definition));
  return {definition.result, definition.placement};
}

Affine offset_of(const Program& program, std::size_t axes, const Load& load) {
  const std::vector<Size>& strides = program.tensors[load.tensor].strides;
  ensure(strides.size() == load.subscripts.size(), "a tensor has a layout before it is addressed");
  Affine offset{std::vector<std::int64_t>(axes)};
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    accumulate(offset, load.subscripts[axis], strides[axis].value);
  }
  return offset;
}

std::int64_t dense_bytes(const Tensor& tensor) {
  auto bytes = static_cast<std::int64_t>(size_of(tensor.type));
  for (const Extent& extent : tensor.shape) bytes = checked_product(bytes, extent.value).value_or(INT64_MAX);
  return bytes;
}

Spec spec_of(const Tensor& tensor) {
  Spec spec{tensor.type, values_of(tensor.shape), values_of(tensor.strides), tensor.alignment};
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (!tensor.shape[axis].is_static()) spec.dynamic.push_back({axis, divisor_of(tensor.shape[axis])});
  }
  return spec;
}

void verify(const Program& program) {
  std::vector<bool> is_known(program.tensors.size());
  for (TensorId id = 0; id < is_known.size(); ++id) is_known[id] = program.tensors[id].role < Role::output;
  for (const Definition& definition : program.definitions) {
    verify(program, definition, is_known);
    is_known[definition.result] = true;
  }
  for (TensorId id = 0; id < is_known.size(); ++id) {
    const Tensor& tensor = program.tensors[id];
    ensure(tensor.role != Role::output || is_known[id] || dense_bytes(tensor) == 0,
           "an output with elements is defined");
  }
}

}  // namespace ricci::ir
