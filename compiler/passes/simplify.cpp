#include "compiler/passes/simplify.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::compiler {
namespace {

void drop_idle_terms(const ir::Program& program, ir::Definition& definition) {
  for (ir::Load& load : definition.loads) {
    const Strides& strides = program.tensors[load.tensor].strides;
    for (std::size_t axis = 0; axis < load.subscripts.size(); ++axis) {
      const bool is_broadcast = !strides.empty() && strides[axis] == 0;
      std::erase_if(load.subscripts[axis].terms, [&](const ir::Subscript::Term& term) {
        return is_broadcast || definition.axes[term.axis].extent == ir::Extent{1};
      });
    }
  }
}

/// A 16-bit float is widened exactly, so if it is only stored again it can stay as it is.
ir::Scalar without_widening(const ir::Scalar& value) {
  const auto* node = std::get_if<ir::Call>(&value.node);
  const bool widens = node != nullptr && node->function == ir::Function::cast &&
                      value.type == ir::arithmetic_type(node->arguments.front().type);
  return widens ? node->arguments.front() : value;
}

ir::Definition simplify(const ir::Program& program, ir::Definition definition) {
  const auto has_extent = [&](std::int64_t value) {
    return [&definition, value](ir::AxisId axis) { return definition.axes[axis].extent == ir::Extent{value}; };
  };
  ir::Part part{output_axes(definition), reduced_axes(definition), definition.body};
  if (std::ranges::any_of(part.reduced, has_extent(0))) {
    const DType type = ir::arithmetic_type(program.tensors[definition.result].type);
    return narrow(definition, {part.kept, {}, ir::identity(combiner_of(definition.reduction), type)});
  }
  drop_idle_terms(program, definition);
  std::erase_if(part.reduced, has_extent(1));
  if (part.reduced.empty()) part.body = without_widening(part.body);
  return narrow(definition, part);
}

}  // namespace

ir::Program simplify(ir::Program program) {
  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    if (dense_bytes(program.tensors[definition.result]) == 0) continue;
    program.definitions.push_back(simplify(program, std::move(definition)));
  }
  return program;
}

}  // namespace ricci::compiler
