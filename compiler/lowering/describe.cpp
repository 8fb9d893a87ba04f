#include "compiler/lowering/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "compiler/ir/print.hpp"
#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

std::vector<ir::AxisId> axes_in_order(const ir::Load& load) {
  std::vector<ir::AxisId> axes;
  for (const ir::Subscript& subscript : load.subscripts) {
    if (const std::optional<ir::AxisId> axis = ir::bare_axis(subscript)) axes.push_back(*axis);
  }
  return axes;
}

/// Whether the axes that are kept stand in the result's order, and those that are reduced together at one end.
bool is_matrix(std::vector<ir::AxisId> axes, std::size_t rank) {
  const auto is_reduced = [&](ir::AxisId axis) { return axis >= rank; };
  const bool is_grouped =
      std::ranges::is_partitioned(axes, is_reduced) || std::ranges::is_partitioned(axes, std::not_fn(is_reduced));
  std::erase_if(axes, is_reduced);
  return is_grouped && std::ranges::is_sorted(axes);
}

}  // namespace

std::string describe(const ir::Program& program, const ir::Group& group) {
  std::vector<std::string> lines;
  lines.reserve(group.members.size());
  for (const std::size_t member : group.members) {
    const ir::Definition& definition = program.definitions[member];
    lines.push_back(to_string(program, definition) + (writes(group, definition.result) ? "" : "  # not stored"));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::vector<std::string> statements_of(const ir::Program& program, const ir::Group& group) {
  std::vector<std::string> statements;
  for (const std::size_t member : group.members) {
    const auto& statement = program.definitions[member].statement;
    if (statement && std::ranges::count(statements, *statement) == 0) statements.push_back(*statement);
  }
  return statements;
}

std::vector<std::string> elided_copies(const ir::Program& program, const ir::Group& group) {
  std::set<std::string> copies;
  for (const std::size_t member : group.members) {
    const ir::Definition& definition = program.definitions[member];
    if (definition.loads.size() == 1 && definition.rank == definition.axes.size()) continue;  // It is the copy.
    for (const ir::Load& load : definition.loads) {
      const std::vector<ir::AxisId> axes = axes_in_order(load);
      const std::string& name = program.tensors[load.tensor].name;
      if (std::set(axes.begin(), axes.end()).size() < axes.size()) {
        copies.insert("the diagonal of " + name);
      } else if (!is_matrix(axes, definition.rank)) {
        copies.insert("the permutation of " + name);
      }
    }
  }
  return {copies.begin(), copies.end()};
}

}  // namespace ricci::compiler
