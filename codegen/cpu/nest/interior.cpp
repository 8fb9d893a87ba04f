#include "codegen/cpu/nest/interior.hpp"

#include <algorithm>
#include <vector>

namespace ricci::cpu {
namespace {

bool tests_edge(const ir::Dag& dag, const ir::Dag::Node& node) {
  return (is_call(node, ir::Function::less) || is_call(node, ir::Function::greater_equal)) &&
         std::holds_alternative<ir::Position>(dag.nodes[node.arguments[0]].operation) &&
         dag.nodes[node.arguments[1]].varies.empty();
}

/// Guards are made of sums, products and choices, and a product of bools is their conjunction.
std::optional<std::int64_t> settle(const ir::Dag::Node& node, const Interior& interior) {
  if (node.type != DType::i64 && node.type != DType::boolean) return {};
  if (const auto* number = std::get_if<ir::Constant>(&node.operation)) return std::get<std::int64_t>(number->value);
  if (node.arguments.size() < 2) return {};
  const std::optional<std::int64_t> first = interior.value_of(node.arguments[0]);
  const std::optional<std::int64_t> second = interior.value_of(node.arguments[1]);
  if (is_call(node, ir::Function::select) && first == 1) return second;
  if (is_call(node, ir::Function::add) && first == 0) return second;
  if (!is_call(node, ir::Function::multiply)) return {};
  return first == 0 || second == 0 ? 0 : first == 1 ? second : std::nullopt;
}

}  // namespace

Interior interior_of(const ir::Dag& dag) {
  std::vector<ir::NodeId> guards;
  for (const ir::Dag::Node& node : dag.nodes) {
    if (!std::holds_alternative<ir::Dag::Guarded>(node.operation)) continue;
    guards.insert(guards.end(), node.arguments.begin(), node.arguments.end());
  }
  // What follows from a check of a gather stays as it is, so that no fault is lost.
  std::set<ir::NodeId> checked;
  Interior interior;
  for (const ir::NodeId id : needed_by(dag, guards)) {
    const ir::Dag::Node& node = dag.nodes[id];
    const auto is_checked = [&](ir::NodeId argument) { return checked.contains(argument); };
    if (is_call(node, ir::Function::require) || std::ranges::any_of(node.arguments, is_checked)) {
      checked.insert(id);
    } else if (tests_edge(dag, node)) {
      interior.tests.insert(id);
      interior.values[id] = 1;
    } else if (const std::optional<std::int64_t> value = settle(node, interior)) {
      interior.values[id] = *value;
    }
  }
  return interior;
}

}  // namespace ricci::cpu
