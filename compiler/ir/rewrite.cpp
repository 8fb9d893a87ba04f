#include "compiler/ir/rewrite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/support/fail.hpp"

namespace ricci::ir {

std::vector<AxisId> varying_axes(const Load& load) {
  std::set<AxisId> axes;
  for (const Subscript& subscript : load.subscripts) {
    for (const Subscript::Term& term : subscript.terms) axes.insert(term.axis);
  }
  return {axes.begin(), axes.end()};
}

std::vector<AxisId> varying_axes(const Definition& definition, const Scalar& scalar) {
  std::set<AxisId> axes;
  for_each_node(scalar, [&](const Scalar& node) {
    if (const auto load = load_of(node)) {
      for (const AxisId axis : varying_axes(definition.loads[*load])) axes.insert(axis);
    } else if (const auto* position = std::get_if<Position>(&node.node)) {
      for (const Subscript::Term& term : position->subscript.terms) axes.insert(term.axis);
    }
  });
  return {axes.begin(), axes.end()};
}

std::vector<Scalar> factors_of(const Scalar& scalar) {
  const auto* node = std::get_if<Call>(&scalar.node);
  if (node == nullptr || node->function != Function::multiply) return {scalar};
  std::vector<Scalar> factors = factors_of(node->arguments[0]);
  for (Scalar& factor : factors_of(node->arguments[1])) factors.push_back(std::move(factor));
  return factors;
}

Scalar product_of(std::span<const Scalar> factors) {
  ensure(!factors.empty(), "a product has a factor");
  if (factors.size() == 1) return factors.front();
  const std::size_t half = (factors.size() + 1) / 2;
  return call(Function::multiply, {product_of(factors.first(half)), product_of(factors.subspan(half))});
}

Definition narrow(const Definition& whole, const Part& part) {
  Definition narrowed{.result = whole.result, .rank = part.kept.size(), .reduction = whole.reduction};
  std::map<AxisId, AxisId> new_axes;
  for (const std::vector<AxisId>* axes : {&part.kept, &part.reduced}) {
    for (const AxisId axis : *axes) {
      new_axes[axis] = narrowed.axes.size();
      narrowed.axes.push_back(whole.axes[axis]);
    }
  }
  std::map<std::size_t, std::size_t> new_loads;
  const auto renumber_axes = [&](Subscript& subscript) {
    for (Subscript::Term& term : subscript.terms) term.axis = new_axes.at(term.axis);
  };
  narrowed.body = substitute(part.body, [&](Scalar leaf) {
    if (const auto load = load_of(leaf)) {
      const auto [entry, is_new] = new_loads.try_emplace(*load, narrowed.loads.size());
      if (is_new) narrowed.loads.push_back(whole.loads[*load]);
      return with_load(std::move(leaf), entry->second);
    }
    renumber_axes(std::get<Position>(leaf.node).subscript);
    return leaf;
  });
  for (Load& load : narrowed.loads) std::ranges::for_each(load.subscripts, renumber_axes);
  return narrowed;
}

Scalar extract(Program& program, Definition& whole, const Part& part, DType stored_type) {
  // Temporaries are only ever appended, so the last tensor tells how many there are.
  const Tensor& last = program.tensors.back();
  const std::size_t position = last.role == Role::temporary ? last.position + 1 : 0;
  Tensor temporary{.name = fmt::format("t{}", position), .position = position, .type = stored_type};
  for (const AxisId axis : part.kept) temporary.shape.push_back(whole.axes[axis].extent);

  const TensorId id = program.tensors.size();
  program.tensors.push_back(std::move(temporary));
  program.definitions.push_back(narrow(whole, part));
  program.definitions.back().result = id;
  whole.loads.push_back(element(id, part.kept));
  return {stored_type, Loaded{whole.loads.size() - 1}};
}

}  // namespace ricci::ir
