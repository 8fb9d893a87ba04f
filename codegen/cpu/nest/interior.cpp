#include "codegen/cpu/nest/interior.hpp"

#include <algorithm>
#include <set>
#include <vector>

namespace ricci::cpu {
namespace {

std::optional<Interior::Test> as_test(const ir::Dag& dag, const ir::Dag::Node& node) {
  const bool is_upper = is_call(node, ir::Function::less);
  if (!is_upper && !is_call(node, ir::Function::greater_equal)) return std::nullopt;
  const ir::Dag::Node* tested = &dag.nodes[node.arguments[0]];
  std::optional<ir::NodeId> origin;
  if (is_call(*tested, ir::Function::add) && dag.nodes[tested->arguments[1]].varies.empty()) {
    origin = tested->arguments[1];
    tested = &dag.nodes[tested->arguments[0]];
  }
  const auto* position = std::get_if<ir::Position>(&tested->operation);
  if (position == nullptr || !dag.nodes[node.arguments[1]].varies.empty()) return std::nullopt;
  return Interior::Test{position->subscript, origin, node.arguments[1], is_upper};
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
    } else if (const std::optional<Interior::Test> test = as_test(dag, node)) {
      interior.tests[id] = *test;
      interior.values[id] = 1;
    } else if (const std::optional<std::int64_t> value = settle(node, interior)) {
      interior.values[id] = *value;
    }
  }
  return interior;
}

}  // namespace ricci::cpu
