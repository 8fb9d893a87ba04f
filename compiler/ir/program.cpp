#include "compiler/ir/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "compiler/ir/types.hpp"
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
    if (length == 0) return;
    (coefficient < 0 ? least : most) += coefficient * (length - 1);
  }
  ensure(least >= 0 && most < extent.value, "a subscript stays inside its tensor");
}

void verify(const Program& program, const Definition& definition, const std::vector<bool>& is_known) {
  for (const Load& load : definition.loads) {
    ensure(is_known.at(load.tensor), "a tensor is defined before it is read");
    const std::vector<Extent>& shape = program.tensors[load.tensor].shape;
    ensure(load.subscripts.size() == shape.size(), "a load has a subscript for each axis");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) verify(definition, load.subscripts[axis], shape[axis]);
  }
  verify(definition.body, [&](const Scalar& leaf) {
    const auto* loaded = std::get_if<Loaded>(&leaf.node);
    ensure(loaded != nullptr && loaded->load < definition.loads.size(), "a body reads its definition's loads");
    return program.tensors[definition.loads[loaded->load].tensor].type;
  });

  ensure(!is_known.at(definition.result), "a tensor is defined only once");
  const Tensor& result = program.tensors[definition.result];
  ensure(definition.rank <= std::min(definition.axes.size(), max_rank) &&
             std::ranges::equal(std::span(definition.axes).first(definition.rank), result.shape, {}, &Axis::extent),
         "a definition's output axes have its result's shape");
  ensure(can_cast(definition.body.type, result.type), "a definition's value can be cast to its result's type");
  ensure(!reduction_name(definition.combiner).empty(), "a definition's function can combine");
}

std::string to_string(const Program& program, const Load& load, const std::vector<std::string>& axis_names) {
  std::vector<std::string> subscripts;
  for (const Subscript& subscript : load.subscripts) {
    Affine position{std::vector<std::int64_t>(axis_names.size())};
    accumulate(position, subscript, 1);
    subscripts.push_back(to_string(position, axis_names));
  }
  return fmt::format("{}[{}]", program.tensors[load.tensor].name, fmt::join(subscripts, ","));
}

}  // namespace

std::vector<AxisId> output_axes(const Definition& definition) { return axes_between(0, definition.rank); }

std::vector<AxisId> reduced_axes(const Definition& definition) {
  return axes_between(definition.rank, definition.axes.size());
}

Load element(TensorId tensor, const std::vector<AxisId>& axes) {
  Load load{tensor};
  for (const AxisId axis : axes) load.subscripts.push_back({.terms = {{axis}}});
  return load;
}

Affine offset_of(const Program& program, const Definition& definition, const Load& load) {
  const Strides& strides = program.tensors[load.tensor].strides;
  ensure(strides.size() == load.subscripts.size(), "a tensor has a layout before it is addressed");
  Affine offset{std::vector<std::int64_t>(definition.axes.size())};
  for (std::size_t axis = 0; axis < strides.size(); ++axis) accumulate(offset, load.subscripts[axis], strides[axis]);
  return offset;
}

std::int64_t dense_bytes(const Tensor& tensor) {
  auto bytes = static_cast<std::int64_t>(size_of(tensor.type));
  for (const Extent& extent : tensor.shape) bytes *= extent.value;
  return bytes;
}

Spec spec_of(const Tensor& tensor) {
  Spec spec{tensor.type, Shape(tensor.shape.size()), tensor.strides, tensor.alignment};
  std::ranges::transform(tensor.shape, spec.shape.begin(), &Extent::value);
  return spec;
}

void verify(const Program& program) {
  std::vector<bool> is_known(program.tensors.size());
  for (TensorId id = 0; id < is_known.size(); ++id) is_known[id] = program.tensors[id].role == Role::input;
  for (const Definition& definition : program.definitions) {
    verify(program, definition, is_known);
    is_known[definition.result] = true;
  }
  for (TensorId id = 0; id < is_known.size(); ++id) {
    ensure(is_known[id] || dense_bytes(program.tensors[id]) == 0, "a tensor that has elements is given or defined");
  }
}

std::string to_string(const Program& program, const Definition& definition) {
  std::vector<std::string> names(definition.axes.size());
  std::ranges::transform(definition.axes, names.begin(), &Axis::name);
  std::string value = to_string(definition.body, [&](const Scalar& leaf) {
    return to_string(program, definition.loads[std::get<Loaded>(leaf.node).load], names);
  });
  if (const auto reduced = std::span(names).subspan(definition.rank); !reduced.empty()) {
    value = fmt::format("{}[{}]({})", reduction_name(definition.combiner), fmt::join(reduced, ","), value);
  }
  return fmt::format("{} = {}", to_string(program, element(definition.result, output_axes(definition)), names), value);
}

std::string to_string(const Program& program) {
  std::string text;
  for (const Tensor& tensor : program.tensors) text += fmt::format("{}: {}\n", tensor.name, to_string(spec_of(tensor)));
  for (const Definition& definition : program.definitions) text += to_string(program, definition) + '\n';
  return text;
}

}  // namespace ricci::ir
