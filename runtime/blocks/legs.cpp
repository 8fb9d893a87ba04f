#include "runtime/blocks/legs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/support/fail.hpp"
#include "runtime/blocks/operand.hpp"
#include "runtime/blocks/structure.hpp"

namespace ricci::runtime {
namespace {

struct AxisUse {
  std::string subject{};
  const Shape* sections = nullptr;  ///< Null in a dense tensor.
  std::int64_t extent = 0;
  bool may_stretch = false;
};

void add_uses(std::vector<std::vector<AxisUse>>& uses, const BlockOperand& tensor, const blocks::Labels& labels,
              std::string_view name, bool is_output) {
  const BlockStructure* structure = structure_of(tensor);
  const Shape& shape = structure != nullptr ? structure->shape() : anchor_of(tensor).shape();
  if (shape.size() != labels.size()) {
    fail(ErrorKind::shape, "{} has {} axes, but the einsum gives it {}", name, shape.size(), labels.size());
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    uses[labels[axis]].push_back(
        {fmt::format("axis {} of {}", axis, name), structure != nullptr ? &structure->sections()[axis] : nullptr,
         shape[axis],
         structure == nullptr && !is_output && shape[axis] == 1 && std::ranges::count(labels, labels[axis]) == 1});
  }
}

Shape leg_of(const std::vector<AxisUse>& uses) {
  const AxisUse& leader = *std::ranges::max_element(
      uses, {}, [](const AxisUse& use) { return std::pair(use.sections != nullptr, !use.may_stretch); });
  for (const AxisUse& use : uses) {
    if (use.sections != nullptr) {
      check_same_sections(*leader.sections, leader.subject, *use.sections, use.subject);
    } else if (use.extent != leader.extent && !use.may_stretch) {
      fail(ErrorKind::shape, "{} has the extent {}, but {} has {}", use.subject, use.extent, leader.subject,
           leader.extent);
    }
  }
  return leader.sections != nullptr ? *leader.sections : Shape{leader.extent};
}

}  // namespace

blocks::Legs find_legs(const BlockProblem& problem, const shape_free::Labelling& labelling) {
  std::vector<std::vector<AxisUse>> uses(labelling.count);
  for (std::size_t operand = 0; operand < problem.operands.size(); ++operand) {
    add_uses(uses, problem.operands[operand], labelling.operands[operand], fmt::format("operand {}", operand), false);
  }
  if (problem.output != nullptr) {
    blocks::Labels kept(labelling.rank);
    std::iota(kept.begin(), kept.end(), blocks::Label{0});
    add_uses(uses, *problem.output, kept, "the output", true);
  }
  blocks::Legs legs(uses.size());
  std::ranges::transform(uses, legs.begin(), leg_of);
  return legs;
}

}  // namespace ricci::runtime
