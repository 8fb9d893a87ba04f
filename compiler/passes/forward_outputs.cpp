#include "compiler/passes/forward_outputs.hpp"

#include <numeric>
#include <optional>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::compiler {
namespace {

/// The temporary that a definition copies whole to an output, with no more than the cast that a store makes.
std::optional<ir::TensorId> copied_temporary(const ir::Program& program, const ir::Definition& definition) {
  const ir::Tensor& output = program.tensors[definition.result];
  if (output.role != ir::Role::output || definition.loads.size() != 1 || !definition.placement.empty() ||
      definition.rank != definition.axes.size()) {
    return std::nullopt;
  }
  const ir::Load& load = definition.loads.front();
  const ir::Tensor& source = program.tensors[load.tensor];
  if (source.role != ir::Role::temporary || source.shape != output.shape || !ir::can_cast(source.type, output.type) ||
      cast(definition.body, output.type) != ir::cast({source.type, ir::Loaded{0}}, output.type)) {
    return std::nullopt;
  }
  for (ir::AxisId axis = 0; axis < definition.rank; ++axis) {
    if (bare_axis(load.subscripts[axis]) != axis && output.shape[axis] != ir::Extent{1}) return std::nullopt;
  }
  return load.tensor;
}

}  // namespace

ir::Program forward_outputs(ir::Program program) {
  const std::vector<std::size_t> reads = count_reads(program);
  std::vector<DType> computed_types(program.tensors.size());
  std::vector<ir::TensorId> homes(program.tensors.size());
  std::iota(homes.begin(), homes.end(), ir::TensorId{0});

  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    computed_types[definition.result] = definition.body.type;
    const std::optional<ir::TensorId> source = copied_temporary(program, definition);
    if (source && homes[*source] == *source) {
      // In another type, the output would neither serve other readers nor have the temporary's rounding.
      const DType type = program.tensors[*source].type;
      if (type == program.tensors[definition.result].type || (reads[*source] == 1 && computed_types[*source] == type)) {
        homes[*source] = definition.result;
        continue;
      }
    }
    program.definitions.push_back(std::move(definition));
  }
  for (ir::Definition& definition : program.definitions) {
    definition.result = homes[definition.result];
    for (ir::Load& load : definition.loads) load.tensor = homes[load.tensor];
  }
  return program;
}

}  // namespace ricci::compiler
