#include "compiler/shape_free/labels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compiler/frontend/build_program.hpp"
#include "compiler/ir/function.hpp"
#include "compiler/order/order.hpp"

namespace ricci::shape_free {

Labelling label(Expression einsum, Specs inputs) {
  std::vector<Spec> points;
  points.reserve(inputs.size());
  for (const Spec& spec : inputs) points.push_back({.shape = Shape(spec.shape.size(), 1)});
  const ir::Program program = compiler::build_einsum(einsum, points);

  const ir::Definition& definition = program.definitions.front();
  Labelling labelling{.rank = definition.rank, .count = definition.axes.size()};
  for (const ir::Load& load : definition.loads) {
    std::vector<order::Label>& labels = labelling.operands.emplace_back();
    for (const ir::Subscript& subscript : load.subscripts) labels.push_back(subscript.terms.front().axis);
  }
  return labelling;
}

std::optional<Shape> extents_of(const Labelling& labelling, Specs inputs) {
  Shape extents(labelling.count, 1);
  for (std::size_t operand = 0; operand < inputs.size(); ++operand) {
    const std::vector<order::Label>& labels = labelling.operands[operand];
    const Shape& shape = inputs[operand].get().shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      // An extent of 1 stretches, but not along a diagonal.
      std::int64_t& known = extents[labels[axis]];
      if (known == 1) known = shape[axis];
      const std::size_t first = std::ranges::find(labels, labels[axis]) - labels.begin();
      if ((shape[axis] != 1 && shape[axis] != known) || shape[axis] != shape[first]) return std::nullopt;
    }
  }
  return extents;
}

double rounded_extent(std::int64_t extent) {
  if (extent < 4) return static_cast<double>(extent);
  // Its two leading bits, and the middle of what they leave open.
  const int shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(extent))) - 2;
  return std::ldexp(static_cast<double>(extent >> shift) + 0.5, shift) - 0.5;
}

bool has_one_order(const Labelling& labelling) {
  const auto is_shared = [&](order::Label label) {
    return label < labelling.rank ||
           std::ranges::all_of(
               labelling.operands, [&](const auto& labels) { return std::ranges::count(labels, label) > 0; });
  };
  return labelling.operands.size() <= 2 && std::ranges::all_of(labelling.operands, [&](const auto& labels) {
           return std::ranges::all_of(labels, is_shared);
         });
}

order::Tree find_tree(const Labelling& labelling, Specs inputs, DType type, const compiler::Rates& rates,
                      order::Finder& finder) {
  const auto element_bytes = static_cast<double>(size_of(type));
  order::Network network{.output = {{}, element_bytes},
                         .extents = std::vector<double>(labelling.count, 1),
                         .temporary_element_bytes = element_bytes,
                         .multiply_flops = ir::flops(ir::Function::multiply, type),
                         .add_flops = ir::flops(ir::Function::add, type)};
  network.operands.reserve(inputs.size());
  for (std::size_t operand = 0; operand < inputs.size(); ++operand) {
    const Spec& spec = inputs[operand];
    order::Labels labels;
    labels.reserve(spec.shape.size());
    for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
      const order::Label label = labelling.operands[operand][axis];
      if (spec.shape[axis] <= 1 || std::ranges::count(labels, label) > 0) continue;
      labels.push_back(label);
      network.extents[label] = rounded_extent(spec.shape[axis]);
    }
    std::ranges::sort(labels);
    network.operands.push_back({std::move(labels), static_cast<double>(size_of(spec.dtype))});
  }
  for (order::Label label = 0; label < labelling.rank; ++label) {
    if (network.extents[label] > 1) network.output.labels.push_back(label);
  }

  order::Tree tree;
  for (order::Step& step :
       find_path(finder, network, rates, {.excess = order::Excess::avoid}).value_or(order::Path())) {
    tree.push_back(std::move(step.operands));
  }
  return tree;
}

}  // namespace ricci::shape_free
