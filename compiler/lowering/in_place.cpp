#include "compiler/lowering/in_place.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

/// The values of a subscript at every extent.
ir::Range reach_of(const ir::Group& group, const ir::Subscript& subscript) {
  ir::Range range = range_of(group.axes, subscript);
  for (const auto& [axis, coefficient] : subscript.terms) {
    if (group.axes[axis].extent.is_static()) continue;
    if (coefficient < 0) range.least = INT64_MIN;
    if (coefficient > 0) range.most = INT64_MAX;
  }
  return range;
}

/// Whether two subscripts differ at all pairs of positions, by their ranges or by their remainders.
bool never_equal(const ir::Group& group, const ir::Subscript& first, const ir::Subscript& second) {
  const ir::Range one = reach_of(group, first);
  const ir::Range other = reach_of(group, second);
  std::int64_t step = 0;
  for (const ir::Subscript* subscript : {&first, &second}) {
    for (const ir::Subscript::Term& term : subscript->terms) step = std::gcd(step, term.coefficient);
  }
  return one.most < other.least || other.most < one.least ||
         (step > 1 && (first.constant - second.constant) % step != 0);
}

bool is_apart(const ir::Group& group, const ir::Scalar& read, const ir::Load& stored) {
  const ir::Load& load = group.loads[load_of(read).value()];
  const std::span<const ir::Scalar> guard = arguments_of(read);
  for (std::size_t axis = 0; axis < load.subscripts.size(); ++axis) {
    const bool is_shifted = !guard.empty() && guard[1 + axis] != ir::constant(0, DType::i64);
    if (!is_shifted && never_equal(group, load.subscripts[axis], stored.subscripts[axis])) return true;
  }
  return false;
}

}  // namespace

bool works_in_place(const ir::Group& group, ir::TensorId read, ir::TensorId written) {
  const ir::Load& stored = std::ranges::find(group.stores, written, [](const ir::Group::Store& store) {
                             return store.element.tensor;
                           })->element;
  // One position must do all the stores. A spare thread of a GPU may work it out again, from what was just stored
  // there, so no store may check a gather.
  const bool may_replace = std::ranges::all_of(group.stores, [&](const ir::Group::Store& store) {
    return varying_axes(store.element) == varying_axes(stored) && !can_fault(store.value);
  });
  bool is_safe = true;
  const auto check = [&](const ir::Scalar& scalar, bool may_read_own) {
    for_each_node(scalar, [&](const ir::Scalar& node) {
      const auto load = load_of(node);
      if (!load || group.loads[*load].tensor != read || is_apart(group, node, stored)) return;
      is_safe = is_safe && may_read_own && std::holds_alternative<ir::Loaded>(node.node) &&
                group.loads[*load].subscripts == stored.subscripts;
    });
  };
  for (const ir::Reduce& reduction : group.reductions) check(reduction.body, false);
  for (const ir::Group::Store& store : group.stores) check(store.value, may_replace);
  return is_safe;
}

}  // namespace ricci::compiler
