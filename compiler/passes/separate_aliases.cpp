#include "compiler/passes/separate_aliases.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {

ir::Program separate_aliases(ir::Program program) {
  const auto has_role = [&](ir::TensorId tensor, ir::Role role) { return program.tensors[tensor].role == role; };
  const auto reads_input = [&](const ir::Definition& definition) {
    return std::ranges::any_of(definition.loads,
                               [&](const ir::Load& load) { return has_role(load.tensor, ir::Role::input); });
  };
  std::vector<ir::Definition> definitions = std::exchange(program.definitions, {});
  std::vector<ir::Definition> copies;
  for (auto definition = definitions.begin(); definition != definitions.end(); ++definition) {
    if (has_role(definition->result, ir::Role::output) && std::any_of(definition, definitions.end(), reads_input)) {
      const ir::Part all{output_axes(*definition), reduced_axes(*definition), definition->body};
      const ir::Scalar value = extract(program, *definition, all, program.tensors[definition->result].type);
      copies.push_back(narrow(*definition, {all.kept, {}, value}));
    } else {
      program.definitions.push_back(std::move(*definition));
    }
  }
  program.definitions.insert(program.definitions.end(), copies.begin(), copies.end());
  return program;
}

}  // namespace ricci::compiler
