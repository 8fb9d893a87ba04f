#include "compiler/passes/simplify.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::compiler {
namespace {

void drop_idle_terms(const ir::Program& program, ir::Definition& definition) {
  const auto is_idle = [&](const ir::Subscript::Term& term) {
    return definition.axes[term.axis].extent == ir::Extent{1};
  };
  for (ir::Load& load : definition.loads) {
    const std::vector<ir::Size>& strides = program.tensors[load.tensor].strides;
    for (std::size_t axis = 0; axis < load.subscripts.size(); ++axis) {
      if (!strides.empty() && strides[axis] == 0) load.subscripts[axis].terms.clear();
      std::erase_if(load.subscripts[axis].terms, is_idle);
    }
  }
  definition.body = transform(std::move(definition.body), [&](ir::Scalar node) {
    if (auto* position = std::get_if<ir::Position>(&node.node)) std::erase_if(position->subscript.terms, is_idle);
    return node;
  });
}

/// Only a guarded load can name an empty tensor at some position, and there its condition is false.
ir::Scalar without_empty_reads(const ir::Program& program, const ir::Definition& definition) {
  return transform(definition.body, [&](ir::Scalar node) {
    const auto* guarded = std::get_if<ir::GuardedLoad>(&node.node);
    if (guarded == nullptr || dense_bytes(program.tensors[definition.loads[guarded->load].tensor]) > 0) return node;
    const ir::Scalar zero = ir::constant(0, ir::arithmetic_type(node.type));
    const ir::Scalar& condition = guarded->arguments.front();
    return cast(can_fault(condition) ? ir::call(ir::Function::select, {condition, zero, zero}) : zero, node.type);
  });
}

/// A 16-bit float is widened exactly, so if it is only stored again it can stay as it is.
ir::Scalar without_widening(const ir::Scalar& value) {
  const ir::Call* node = as_call(value, ir::Function::cast);
  const bool widens = node != nullptr && value.type == ir::arithmetic_type(node->arguments.front().type);
  return widens ? node->arguments.front() : value;
}

ir::Definition simplify(const ir::Program& program, ir::Definition definition) {
  const auto has_extent = [&](std::int64_t value) {
    return [&definition, value](ir::AxisId axis) { return definition.axes[axis].extent == ir::Extent{value}; };
  };
  ir::Part part{output_axes(definition), reduced_axes(definition)};
  if (std::ranges::any_of(part.reduced, has_extent(0))) {
    const DType type = ir::arithmetic_type(definition.body.type);
    return narrow(definition, {part.kept, {}, ir::identity(combiner_of(definition.reduction), type)});
  }
  drop_idle_terms(program, definition);
  part.body = without_empty_reads(program, definition);
  std::erase_if(part.reduced, has_extent(1));
  if ((definition.reduction == ir::Reduction::min || definition.reduction == ir::Reduction::max) &&
      !is_marked(part.body)) {
    const std::vector<ir::AxisId> varying = varying_axes(definition, part.body);
    std::erase_if(part.reduced, [&](ir::AxisId axis) { return std::ranges::count(varying, axis) == 0; });
  }
  if (part.reduced.empty()) part.body = without_widening(part.body);
  return narrow(definition, part);
}

}  // namespace

ir::Program simplify(ir::Program program) {
  std::vector<bool> is_read(program.tensors.size());
  std::vector<ir::Definition> definitions = std::exchange(program.definitions, {});
  for (ir::Definition& definition : std::views::reverse(definitions)) {
    const ir::Tensor& result = program.tensors[definition.result];
    if (dense_bytes(result) == 0 || (result.role != ir::Role::output && !is_read[definition.result])) continue;
    program.definitions.push_back(simplify(program, std::move(definition)));
    for (const ir::TensorId read : tensors_read(program.definitions.back())) is_read[read] = true;
  }
  std::ranges::reverse(program.definitions);
  return program;
}

}  // namespace ricci::compiler
