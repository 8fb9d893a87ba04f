#include "compiler/lowering/separate_aliases.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/lowering/in_place.hpp"

namespace ricci::compiler {
namespace {

bool is_safe(std::span<const ir::Group> groups, ir::TensorId input, ir::TensorId output, bool is_exact) {
  const auto reads = [&](const ir::Group& group) {
    return std::ranges::count(group.loads, input, &ir::Load::tensor) > 0;
  };
  const auto writer = std::ranges::find_if(groups, [&](const ir::Group& group) { return writes(group, output); });
  if (writer == groups.end()) return true;
  return std::none_of(writer + 1, groups.end(), reads) &&
         (!reads(*writer) || (is_exact && works_in_place(*writer, input, output)));
}

}  // namespace

ir::Definition divert_output(ir::GroupedProgram& grouped, ir::TensorId output) {
  ir::Program& program = grouped.program;
  const ir::TensorId temporary = add_temporary(program, program.tensors[output].type, program.tensors[output].shape);
  const auto redirect = [&](ir::Load& load) { load.tensor = load.tensor == output ? temporary : load.tensor; };
  for (ir::Definition& definition : program.definitions) std::ranges::for_each(definition.loads, redirect);
  for (ir::Group& group : grouped.groups) {
    std::ranges::for_each(group.loads, redirect);
    for (ir::Group::Store& store : group.stores) redirect(store.element);
  }
  for (ir::Definition& definition : program.definitions) {
    if (definition.result == output) definition.result = temporary;
    if (definition.base == output) definition.base = temporary;
  }
  return copy_of(program, temporary, output);
}

ir::GroupedProgram separate_aliases(ir::GroupedProgram grouped, std::span<const Overlap> overlaps) {
  ir::Program& program = grouped.program;
  const auto define = [&](ir::Definition definition) {
    program.definitions.push_back(std::move(definition));
    return group_of(program, program.definitions.size() - 1);
  };
  std::vector<ir::Definition> copies;
  for (const Overlap& overlap : overlaps) {
    const auto input = find_tensor(program, ir::Role::input, overlap.input);
    const auto output = find_tensor(program, ir::Role::output, overlap.output);
    if (!input || !output || is_safe(grouped.groups, *input, *output, overlap.is_exact)) continue;
    copies.push_back(divert_output(grouped, *output));
    // An update of a part had counted on finding the rest in the output.
    const ir::TensorId temporary = copies.back().loads.front().tensor;
    const auto writer =
        std::ranges::find_if(grouped.groups, [&](const ir::Group& each) { return writes(each, temporary); });
    if (const std::optional<ir::TensorId> base = program.definitions[writer->members.back()].base) {
      grouped.groups.insert(writer, define(copy_of(program, *base, temporary)));
    }
  }
  for (ir::Definition& copy : copies) grouped.groups.push_back(define(std::move(copy)));
  return grouped;
}

}  // namespace ricci::compiler
