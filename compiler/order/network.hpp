#pragma once

#include <cstddef>
#include <functional>
#include <numeric>
#include <vector>

#include "compiler/analysis/cost_model.hpp"

namespace ricci::order {

/// A position in `Network::extents`.
using Label = std::size_t;

/// Distinct, and in rising order.
using Labels = std::vector<Label>;

struct Operand {
  Labels labels{};
  double element_bytes = 4;
};

/// A sum of products, as far as its cost goes. Any number of operands may share a label.
struct Network {
  std::vector<Operand> operands{};
  Operand output{};
  std::vector<double> extents{};  ///< Each label that an operand has is longer than 1.
  double temporary_element_bytes = 4;
  double multiply_flops = 1;
  double add_flops = 1;
  bool may_sum_first = true;  ///< Whether a label that only one operand has may be summed in a step of its own.
};

/// Each entry lists the values that one step multiplies. Values are numbered with the network's operands first, and
/// then the result of each step in turn. Every value but the last is used exactly once.
using Tree = std::vector<std::vector<std::size_t>>;

struct Step {
  std::vector<std::size_t> operands{};
  Labels kept{};
  Labels summed{};
};

/// A tree in which each label is summed as soon as no other value has it.
using Path = std::vector<Step>;

/// For each label, how much of its extent one slice has. The last slice of a label may be thinner.
using Thicknesses = std::vector<double>;

/// A tree of pairs that runs once for each slice.
struct SlicedTree {
  Tree pairs{};
  Thicknesses thicknesses{};
};

double count_slices(const Network& network, const Thicknesses& thicknesses);

/// Whether a label is sliced that the output lacks, so that the results of slices must be added up.
bool adds_slices(const Network& network, const Thicknesses& thicknesses);

double elements(const Network& network, const Labels& labels);

/// For each label, how many tensors have it, the output among them.
std::vector<std::size_t> count_uses(const Network& network);

Path path_of(const Network& network, const Tree& tree);

/// The values of the steps, with each subtree finished before the next is begun, first operand first. The last step is
/// the root, and any other may read a later one.
std::vector<std::size_t> running_order(std::size_t operands, const Tree& steps);

/// The same steps, in the order in which their values stand in `sequence`. `reads` gives a step's list of values.
template <class Steps, class Reads = std::identity>
Steps renumbered(std::size_t operands, Steps steps, const std::vector<std::size_t>& sequence, Reads reads = {}) {
  std::vector<std::size_t> numbers(operands + steps.size());
  std::iota(numbers.begin(), numbers.end(), std::size_t{0});
  Steps ordered;
  for (const std::size_t value : sequence) {
    numbers[value] = operands + ordered.size();
    for (std::size_t& read : std::invoke(reads, ordered.emplace_back(std::move(steps[value - operands])))) {
      read = numbers[read];
    }
  }
  return ordered;
}

/// The tree of the steps, renumbered in their running order.
Tree in_running_order(std::size_t operands, const Tree& steps);

/// For each value, whether it differs from slice to slice.
std::vector<bool> varying_values(const Network& network, const Thicknesses& thicknesses, const Path& path);

/// The arithmetic of a step that multiplies `operands` values at each of its positions and leaves `kept` elements.
double step_flops(const Network& network, std::size_t operands, double positions, double kept);

struct Work {
  double flops = 0;
  double bytes = 0;
};

/// The work of each step.
std::vector<Work> work_of(const Network& network, const Path& path);

/// The seconds of each step, as a kernel of its own.
std::vector<double> price_steps(const Network& network, const Path& path, const compiler::Rates& rates);

}  // namespace ricci::order
