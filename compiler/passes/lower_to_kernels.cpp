#include "compiler/passes/lower_to_kernels.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::compiler {
namespace {

/// Back ends count a kernel's positions in 64 bits, and round such counts up.
void check_positions(const ir::Definition& definition, const std::string& description) {
  std::int64_t positions = 1;
  for (const ir::Axis& axis : definition.axes) {
    positions = checked_product(positions, axis.extent.value).value_or(INT64_MAX);
  }
  if (positions > std::int64_t{1} << 62) {
    fail(ErrorKind::limit, "the step {} is past the limit of 2^62 terms", description);
  }
}

Location location_of(const ir::Tensor& tensor, std::int64_t workspace_offset) {
  if (tensor.role == ir::Role::temporary) return {.offset = workspace_offset};
  return {tensor.role == ir::Role::input ? Location::Region::input : Location::Region::output, tensor.position};
}

Step lower(const ir::Program& program, const ir::Definition& definition, const Workspace& workspace) {
  Step step{.description = to_string(program, definition)};
  check_positions(definition, step.description);

  ir::Kernel kernel;
  const auto access = [&](const ir::Load& load) {
    const ir::Tensor& tensor = program.tensors[load.tensor];
    const Location location = location_of(tensor, workspace.offsets[load.tensor]);
    const auto buffer = static_cast<std::size_t>(std::ranges::find(step.buffers, location) - step.buffers.begin());
    if (buffer == step.buffers.size()) {
      step.buffers.push_back(location);
      kernel.buffers.push_back({tensor.type, tensor.alignment});
    }
    return ir::Access{buffer, offset_of(program, definition, load)};
  };
  for (const ir::Axis& axis : definition.axes) kernel.axes.push_back(axis.extent);
  for (const ir::Load& load : definition.loads) kernel.loads.push_back(access(load));
  kernel.stages.push_back({reduced_axes(definition), combiner_of(definition.reduction), definition.body});
  kernel.stores.push_back({access(ir::element(definition.result, output_axes(definition))),
                           ir::cast({definition.body.type, ir::Reduced{0}}, program.tensors[definition.result].type)});
  step.kernel = canonicalize(std::move(kernel));
  verify(step.kernel);
  return step;
}

}  // namespace

Lowered lower_to_kernels(const ir::Program& program, const Workspace& workspace) {
  verify(program);
  Lowered lowered{.workspace_bytes = workspace.bytes};
  for (const ir::Tensor& tensor : program.tensors) {
    if (tensor.role == ir::Role::output) lowered.outputs.push_back(ir::normalize(spec_of(tensor)));
  }
  for (const ir::Definition& definition : program.definitions) {
    lowered.steps.push_back(lower(program, definition, workspace));
  }
  return lowered;
}

}  // namespace ricci::compiler
