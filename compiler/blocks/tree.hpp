// The order of a block-sparse contraction.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compiler/blocks/cost.hpp"
#include "compiler/blocks/join.hpp"

namespace ricci::blocks {

/// An operand, a sum over labels that only one operand has, or a product of two nodes.
struct Node {
  std::vector<std::shared_ptr<const Node>> children{};
  std::size_t operand = 0;  ///< If it has no children.
  std::optional<Join> join{};
  Pattern pattern{};
  std::vector<std::size_t> uses{};  ///< For each of its labels, how many of the operands below it have that.
  double seconds = 0;               ///< Of this step alone.
};

/// Follows `steps`, for operands in which no label repeats. With `improves`, it turns (a b) c into (a c) b wherever the
/// blocks that are really there make that faster. Throws if a step is past a limit.
std::shared_ptr<const Node> grow_tree(std::span<const Pattern> operands, const Labels& output, const order::Tree& steps,
                                      bool improves, const Legs& legs, const Machine& machine);

}  // namespace ricci::blocks
