#include "compiler/fusion/round_factors.hpp"

#include <optional>
#include <utility>
#include <vector>

#include "compiler/fusion/rounding.hpp"
#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

using ir::Scalar;

bool is_rounding(const Scalar& node) {
  return node.type == DType::bf16 && as_call(node, ir::Function::cast) != nullptr;
}

template <class Group, class Visit>
void for_each_body(Group& group, const Visit& visit) {
  for (auto& reduction : group.reductions) visit(reduction.body);
  for (auto& store : group.stores) visit(store.value);
}

/// The tensor whose element a node rounds, if it does.
std::optional<ir::TensorId> rounded_tensor(const ir::Group& group, const Scalar& node) {
  const auto load = is_rounding(node) ? load_of(arguments_of(node).front()) : std::nullopt;
  return load ? std::optional(group.loads[*load].tensor) : std::nullopt;
}

/// For each tensor, whether it is a temporary in f32 that is rounded wherever it is read.
std::vector<bool> find_rounded(const ir::GroupedProgram& grouped) {
  const std::vector<ir::Tensor>& tensors = grouped.program.tensors;
  std::vector<std::size_t> reads(tensors.size());
  std::vector<std::size_t> roundings(tensors.size());
  for (const ir::Group& group : grouped.groups) {
    const auto count = [&](const Scalar& node) {
      if (const auto load = load_of(node)) ++reads[group.loads[*load].tensor];
      if (const auto tensor = rounded_tensor(group, node)) ++roundings[*tensor];
    };
    for_each_body(group, [&](const Scalar& body) { for_each_node(body, count); });
  }
  for (const ir::Definition& definition : grouped.program.definitions) {
    if (!definition.base) continue;
    ++reads[*definition.base];
    ++reads[definition.result];
  }
  std::vector<bool> is_rounded(tensors.size());
  for (ir::TensorId id = 0; id < tensors.size(); ++id) {
    is_rounded[id] = tensors[id].role == ir::Role::temporary && tensors[id].type == DType::f32 && reads[id] > 0 &&
                     reads[id] == roundings[id];
  }
  return is_rounded;
}

/// Keeps a definition true to the new types, since reports are written from it.
void widen_loads(ir::Definition& definition, const std::vector<bool>& is_rounded) {
  definition.body = transform(std::move(definition.body), [&](Scalar node) {
    const auto load = load_of(node);
    if (!load || !is_rounded[definition.loads[*load].tensor]) return node;
    node.type = DType::bf16;
    return cast(std::move(node), DType::f32);
  });
}

/// Moves the rounding of such temporaries from their loads to their stores.
void store_rounded(ir::GroupedProgram& grouped) {
  const std::vector<bool> is_rounded = find_rounded(grouped);
  for (ir::Definition& definition : grouped.program.definitions) widen_loads(definition, is_rounded);
  for (ir::Group& group : grouped.groups) {
    const auto load_rounded = [&](Scalar node) -> Scalar {
      const auto tensor = rounded_tensor(group, node);
      return tensor && is_rounded[*tensor] ? Scalar{DType::bf16, arguments_of(node).front().node} : node;
    };
    for_each_body(group, [&](Scalar& body) { body = transform(std::move(body), load_rounded); });
    for (ir::Group::Store& store : group.stores) {
      if (!is_rounded[store.element.tensor]) continue;
      store.value = cast(std::move(store.value), DType::bf16);
      grouped.program.tensors[store.element.tensor].type = DType::bf16;
    }
  }
}

}  // namespace

ir::GroupedProgram round_factors(ir::GroupedProgram grouped, const CostModel& costs) {
  const auto gains = [&](const ir::Reduce& reduction) {
    const std::optional<DType> narrow = reduction.numerics.round_factors_to;
    const Precision precision = reduction.numerics.precision;
    return narrow &&
           costs.rates(*narrow).flops_per_second > costs.rates(DType::f32, {.precision = precision}).flops_per_second;
  };
  bool has_gain = false;
  for (ir::Group& group : grouped.groups) {
    for (std::size_t reduction = 0; reduction < group.reductions.size(); ++reduction) {
      if (!gains(group.reductions[reduction])) continue;
      has_gain = true;
      // One that reads another may be a link of a chain, which has no use for rounded factors.
      if (!reads_reduction(group.reductions[reduction].body)) {
        fusion::round_if_large(group, reduction, costs, fusion::Reuse::often);
      } else if (!fusion::may_round(group, reduction, costs, fusion::Reuse::any)) {
        group.reductions[reduction].numerics.round_factors_to.reset();
      }
    }
  }
  if (has_gain) store_rounded(grouped);
  return grouped;
}

}  // namespace ricci::compiler
