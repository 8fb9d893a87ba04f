#include "compiler/lowering/separate_aliases.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

std::optional<ir::TensorId> find_tensor(const ir::Program& program, ir::Role role, std::size_t position) {
  const auto found = std::ranges::find_if(
      program.tensors, [&](const ir::Tensor& tensor) { return tensor.role == role && tensor.position == position; });
  if (found == program.tensors.end()) return std::nullopt;
  return found - program.tensors.begin();
}

/// Whether each position reads the input only at the element of the output that it stores, and does all the stores.
/// A spare thread of a GPU may work a position out again, from what was just stored there, so no store may check a
/// gather.
bool works_in_place(const ir::Group& group, ir::TensorId input, ir::TensorId output) {
  const ir::Load& stored = std::ranges::find(group.stores, output, [](const ir::Group::Store& store) {
                             return store.element.tensor;
                           })->element;
  bool is_safe = true;
  const auto check = [&](const ir::Scalar& scalar, bool may_read) {
    for_each_node(scalar, [&](const ir::Scalar& node) {
      const auto load = load_of(node);
      if (!load || group.loads[*load].tensor != input) return;
      is_safe = is_safe && may_read && std::holds_alternative<ir::Loaded>(node.node) &&
                group.loads[*load].subscripts == stored.subscripts;
    });
  };
  for (const ir::Reduce& reduction : group.reductions) check(reduction.body, false);
  for (const ir::Group::Store& store : group.stores) {
    check(store.value, true);
    is_safe = is_safe && varying_axes(store.element) == varying_axes(stored) && !can_fault(store.value);
  }
  return is_safe;
}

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
  ir::Definition& writer = *std::ranges::find(program.definitions, output, &ir::Definition::result);
  writer.result = temporary;
  return copy_of(program, writer, output);
}

ir::GroupedProgram separate_aliases(ir::GroupedProgram grouped, std::span<const Overlap> overlaps) {
  ir::Program& program = grouped.program;
  std::vector<ir::Definition> copies;
  for (const Overlap& overlap : overlaps) {
    const auto input = find_tensor(program, ir::Role::input, overlap.input);
    const auto output = find_tensor(program, ir::Role::output, overlap.output);
    if (input && output && !is_safe(grouped.groups, *input, *output, overlap.is_exact)) {
      copies.push_back(divert_output(grouped, *output));
    }
  }
  for (ir::Definition& copy : copies) {
    program.definitions.push_back(std::move(copy));
    grouped.groups.push_back(group_of(program, program.definitions.size() - 1));
  }
  return grouped;
}

}  // namespace ricci::compiler
