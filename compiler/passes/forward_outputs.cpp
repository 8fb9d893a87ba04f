#include "compiler/passes/forward_outputs.hpp"

#include <numeric>
#include <optional>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {

ir::Program forward_outputs(ir::Program program) {
  const std::vector<std::size_t> reads = count_reads(program);
  std::vector<DType> computed_types(program.tensors.size());
  std::vector<ir::TensorId> homes(program.tensors.size());
  std::iota(homes.begin(), homes.end(), ir::TensorId{0});

  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    computed_types[definition.result] = definition.body.type;
    const std::optional<ir::TensorId> source = copied_temporary(program, definition);
    const ir::Tensor& result = program.tensors[definition.result];
    if (source && result.role == ir::Role::output && homes[*source] == *source) {
      // In another type, the output would neither serve other readers nor have the temporary's rounding.
      const DType type = program.tensors[*source].type;
      if (type == result.type || (reads[*source] == 1 && computed_types[*source] == type)) {
        homes[*source] = definition.result;
        continue;
      }
      // Reports then show what tells the output from the temporary of the same name.
      definition.body = cast(std::move(definition.body), result.type);
    }
    program.definitions.push_back(std::move(definition));
  }
  for (ir::Definition& definition : program.definitions) {
    definition.result = homes[definition.result];
    for (ir::Load& load : definition.loads) load.tensor = homes[load.tensor];
    if (definition.base) definition.base = homes[*definition.base];
  }
  return program;
}

}  // namespace ricci::compiler
