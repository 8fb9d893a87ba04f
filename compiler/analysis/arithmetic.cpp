#include "compiler/analysis/arithmetic.hpp"

#include <algorithm>
#include <map>

#include "compiler/analysis/dag.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::ir {
namespace {

double flops_in(Function function, DType type) {
  const TypeRule rule = signature_of(function).rule;
  if ((rule != TypeRule::same && rule != TypeRule::part) || flops(function, type) == 0) return 0;
  if (class_of(type) != TypeClass::complex) return function == Function::fma ? 2 : 1;
  // clang-format off
  switch (function) {
    case Function::abs2: return 3;
    case Function::abs: return 4;
    case Function::rcp: return 5;
    case Function::multiply: return 6;
    case Function::fma: return 8;
    case Function::divide: return 11;
    default: return 2;
  }
  // clang-format on
}

}  // namespace

Arithmetic arithmetic_of(const Kernel& kernel) {
  const Dag dag = dag_of(kernel);
  std::map<DType, double> by_type;
  for (const NodeId id :
       needed_by(dag, dag.stored, [&](NodeId each) { return load_of(dag.nodes[each]).has_value(); })) {
    const Dag::Node& node = dag.nodes[id];
    const double positions = dag.positions(working_axes(node));
    if (const auto* total = std::get_if<Dag::Total>(&node.operation)) {
      by_type[node.type] += positions * flops_in(total->combiner, node.type);
    } else if (const auto* function = std::get_if<Function>(&node.operation)) {
      by_type[working_type(dag, node)] += positions * flops_in(*function, working_type(dag, node));
    }
  }
  Arithmetic arithmetic;
  double most = 0;
  for (const auto& [type, count] : by_type) {
    arithmetic.flops += count;
    if (count > most) arithmetic.type = type;
    most = std::max(most, count);
  }
  return arithmetic;
}

}  // namespace ricci::ir
