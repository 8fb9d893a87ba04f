#include "compiler/frontend/statements/scope.hpp"

#include <algorithm>
#include <utility>

#include "compiler/frontend/statements/names.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/ir/rewrite.hpp"

namespace ricci::statements {

Scope::Scope(const Context& context, std::span<const std::string_view> kept, std::span<const std::string_view> reduced)
    : context_(context), definition_{.rank = kept.size()} {
  for (const std::span<const std::string_view> indices : {kept, reduced}) {
    for (const std::string_view index : indices) {
      axes_.emplace(index, definition_.axes.size());
      definition_.axes.push_back({std::string(index), context.extent_of(index)});
    }
  }
}

ir::Subscript Scope::subscript_of(const Form& form) const {
  ir::Subscript subscript{.constant = form.constant};
  for (const auto& [index, coefficient] : form.coefficients) {
    // No bound limits the coefficient of an index that is always 0, so it could overflow an offset.
    const bool matters = coefficient == 1 || (coefficient != 0 && context_.extents.at(index) > 1);
    if (matters) subscript.terms.push_back({axis_of(index), coefficient});
  }
  std::ranges::sort(subscript.terms, {}, &ir::Subscript::Term::axis);
  return subscript;
}

std::size_t Scope::add(ir::Load load) {
  std::vector<ir::Load>& loads = definition_.loads;
  const auto position = static_cast<std::size_t>(std::ranges::find(loads, load) - loads.begin());
  if (position == loads.size()) loads.push_back(std::move(load));
  return position;
}

ir::Scalar Scope::read(ir::TensorId tensor, std::span<const std::string_view> indices) {
  std::vector<ir::AxisId> axes(indices.size());
  std::ranges::transform(indices, axes.begin(), [&](std::string_view index) { return axis_of(index); });
  return {context_.program.tensors[tensor].type, ir::Loaded{add(ir::element(tensor, axes))}};
}

std::vector<std::string_view> Scope::indices_in(const syntax::Node& node) const {
  std::vector<std::string_view> indices = free_indices(node);
  std::ranges::sort(indices, {}, [&](std::string_view index) { return axis_of(index); });
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
  return indices;
}

ir::Scalar Scope::value_of(const ir::Extent& extent) {
  return ir::value_of(extent, context_.program, definition_.loads);
}

ir::TensorId Scope::finish(std::string name, DType type, ir::Scalar body, std::string_view mark,
                           ir::Reduction reduction) && {
  ir::Program& program = context_.program;
  const ir::Tensor* last = program.tensors.empty() ? nullptr : &program.tensors.back();
  const std::size_t position = last != nullptr && last->role == ir::Role::temporary ? last->position + 1 : 0;
  ir::Tensor result{std::move(name), ir::Role::temporary, position, type};
  for (ir::AxisId axis = 0; axis < definition_.rank; ++axis) result.shape.push_back(definition_.axes[axis].extent);
  try {
    ir::validate(spec_of(result), "the result");
  } catch (const Error& error) {
    syntax::reject(error.kind(), {mark}, "{}", error.what());
  }
  definition_.result = program.tensors.size();
  definition_.reduction = reduction;
  definition_.body = std::move(body);
  program.tensors.push_back(std::move(result));
  program.definitions.push_back(std::move(definition_));
  return program.tensors.size() - 1;
}

}  // namespace ricci::statements
