#include "compiler/order/rotating_tree.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <span>
#include <utility>

#include "compiler/ir/lowered.hpp"

namespace ricci::order {

RotatingTree::RotatingTree(const Network& network, const compiler::Rates& rates, const SlicedTree& tree)
    : network_(network),
      seconds_per_position_((network.multiply_flops + network.add_flops) / rates.flops_per_second),
      seconds_per_element_(network.temporary_element_bytes / rates.bytes_per_second),
      launch_seconds_(rates.launch_seconds),
      marks_(network.extents.size()) {
  for (const Operand& operand : network.operands) nodes_.push_back({{operand.labels.begin(), operand.labels.end()}});
  for (const Step& step : path_of(network, tree.pairs)) {
    nodes_.push_back({{step.kept.begin(), step.kept.end()},
                      {static_cast<Index>(step.operands[0]), static_cast<Index>(step.operands[1])}});
  }
  set_slices(tree.thicknesses);
  thaw();
}

double RotatingTree::price_in_slices(double positions, double moved, double slices) const {
  // If traffic is free and its amount has overflowed, the second is a NaN, which std::max passes over.
  const double once = std::max(positions * seconds_per_position_, moved * seconds_per_element_);
  // Every tree launches each step once. To count that would only hide from the annealing how small steps differ.
  return once * slices + launch_seconds_ * (slices - 1);
}

double RotatingTree::price(double positions, double moved, double kept, bool varies) const {
  const double all = price_in_slices(positions, moved, varies ? slices_ : 1);
  return kept > most_elements_ ? all * (kept / most_elements_) : all;
}

double RotatingTree::count_positions(const Node& step) {
  const Node& left = nodes_[step.children[0]];
  ++stamp_;
  for (const Index label : left.labels) marks_[label].in_stayer = stamp_;
  double positions = left.elements;
  for (const Index label : nodes_[step.children[1]].labels) {
    positions *= marks_[label].in_stayer == stamp_ ? 1 : thicknesses_[label];
  }
  return positions;
}

void RotatingTree::set_slices(const Thicknesses& thicknesses, double most_elements) {
  thicknesses_ = thicknesses;
  slices_ = count_slices(network_, thicknesses);
  adds_slices_ = adds_slices(network_, thicknesses);
  most_elements_ = most_elements;
  for (Label label = 0; label < marks_.size(); ++label) marks_[label].factors[1] = thicknesses[label];
  for (Node& node : nodes_) {
    node.elements = 1;
    for (const Index label : node.labels) node.elements *= thicknesses[label];
    node.varies = std::ranges::any_of(node.labels, [&](Index l) { return thicknesses[l] < network_.extents[l]; });
  }
  for (const Index step : steps_in_order()) {
    Node& node = nodes_[step];
    const Node& left = nodes_[node.children[0]];
    const Node& right = nodes_[node.children[1]];
    node.varies = left.varies || right.varies;
    node.seconds = price(count_positions(node), left.elements + right.elements + node.elements,
                         &node == &nodes_.back() ? 0 : node.elements, node.varies);
  }
}

void RotatingTree::freeze_absorptions() {
  free_steps_.clear();
  for (const Index step : steps_in_order()) {
    Node& node = nodes_[step];
    const Node& left = nodes_[node.children[0]];
    const Node& right = nodes_[node.children[1]];
    node.is_free = left.is_free || right.is_free || node.elements > std::max(left.elements, right.elements);
    if (node.is_free) free_steps_.push_back(step);
  }
}

void RotatingTree::thaw() {
  free_steps_ = steps_in_order();
  for (const Index step : free_steps_) nodes_[step].is_free = true;
}

/// (stayer leaver) comer becomes (stayer comer) leaver.
void RotatingTree::try_rotation(Node& upper, std::uint64_t bits, double temperature) {
  std::size_t side = bits & 1;
  if (!nodes_[upper.children[side]].is_free) side = 1 - side;
  Node& lower = nodes_[upper.children[side]];
  if (!lower.is_free) return;
  const std::size_t leaving = (bits >> 1) & 1;
  const Node& stayer = nodes_[lower.children[1 - leaving]];
  const Node& leaver = nodes_[lower.children[leaving]];
  const Node& comer = nodes_[upper.children[1 - side]];

  const std::uint64_t stamp = ++stamp_;
  for (const Index label : upper.labels) marks_[label].outside = stamp;
  for (const Index label : leaver.labels) marks_[label].outside = marks_[label].in_leaver = stamp;
  double lower_positions = stayer.elements;
  double upper_positions = leaver.elements;
  double kept = 1;
  const auto count = [&](const Marks& marks, bool is_new) {
    const std::size_t is_kept = std::size_t{is_new} & std::size_t{marks.outside == stamp};
    kept *= marks.factors[is_kept];
    upper_positions *= marks.factors[is_kept & std::size_t{marks.in_leaver != stamp}];
  };
  for (const Index label : stayer.labels) {
    marks_[label].in_stayer = stamp;
    count(marks_[label], true);
  }
  for (const Index label : comer.labels) {
    const bool is_new = marks_[label].in_stayer != stamp;
    lower_positions *= marks_[label].factors[std::size_t{is_new}];
    count(marks_[label], is_new);
  }

  const bool varies = stayer.varies || comer.varies;
  const double lower_seconds = price(lower_positions, stayer.elements + comer.elements + kept, kept, varies);
  const double upper_seconds = price(upper_positions, kept + leaver.elements + upper.elements,
                                     &upper == &nodes_.back() ? 0 : upper.elements, upper.varies);
  const double before = lower.seconds + upper.seconds;
  const double after = lower_seconds + upper_seconds;
  if (std::isinf(after)) return;  // With no prices to go by, the tree would only grow wider.
  if (after > before && after * std::pow(unit_of(bits), temperature) > before) return;

  lower.labels.clear();
  for (const Index label : stayer.labels) {
    if (marks_[label].outside == stamp) lower.labels.push_back(label);
  }
  for (const Index label : comer.labels) {
    if (marks_[label].outside == stamp && marks_[label].in_stayer != stamp) lower.labels.push_back(label);
  }
  lower.elements = kept;
  lower.varies = varies;
  lower.seconds = lower_seconds;
  upper.seconds = upper_seconds;
  std::swap(lower.children[leaving], upper.children[1 - side]);
}

std::size_t RotatingTree::sweep(double temperature, Random& random) {
  for (const Index step : free_steps_) try_rotation(nodes_[step], random(), temperature);
  return free_steps_.size();
}

double RotatingTree::seconds() const {
  double total = adds_slices_ ? price(0, 3 * nodes_.back().elements, 0, true) : 0;
  for (const Node& node : nodes_) total += node.seconds;
  return total;
}

std::vector<double> RotatingTree::seconds_after(std::span<const Cut> cuts) {
  using Cuts = std::bitset<max_cuts_priced>;
  std::vector<Cuts> of_label(marks_.size());
  std::vector<double> ratios;
  std::vector<double> slices;
  for (const auto& [label, thickness] : cuts) {
    const double extent = network_.extents[label];
    of_label[label].set(ratios.size());
    ratios.push_back(thickness / thicknesses_[label]);
    slices.push_back(slices_ / std::ceil(extent / thicknesses_[label]) * std::ceil(extent / thickness));
  }
  std::vector<Cuts> shrinking(nodes_.size());  // For each value, the cuts that make it smaller,
  for (std::size_t value = 0; value < nodes_.size(); ++value) {
    for (const Index label : nodes_[value].labels) shrinking[value] |= of_label[label];
  }
  std::vector<Cuts> varying = shrinking;  // and those that make it differ from slice to slice.
  const auto elements = [&](std::size_t value, std::size_t cut) {
    return nodes_[value].elements * (shrinking[value][cut] ? ratios[cut] : 1);
  };

  std::vector<double> seconds(cuts.size());
  for (const Index step : steps_in_order()) {
    const auto [left, right] = nodes_[step].children;
    const double positions = count_positions(nodes_[step]);
    const Cuts here = shrinking[left] | shrinking[right];
    varying[step] = varying[left] | varying[right];
    for (std::size_t cut = 0; cut < cuts.size(); ++cut) {
      seconds[cut] += price_in_slices(positions * (here[cut] ? ratios[cut] : 1),
                                      elements(left, cut) + elements(right, cut) + elements(step, cut),
                                      nodes_[step].varies || varying[step][cut] ? slices[cut] : 1);
    }
  }
  for (std::size_t cut = 0; cut < cuts.size(); ++cut) {
    const bool adds = adds_slices_ || !shrinking.back()[cut];
    if (adds) seconds[cut] += price_in_slices(0, 3 * elements(nodes_.size() - 1, cut), slices[cut]);
  }
  return seconds;
}

double RotatingTree::peak_bytes() const {
  constexpr double alignment = compiler::workspace_alignment;
  std::vector<double> sizes(nodes_.size());
  std::vector<double> peaks(nodes_.size());
  double held = 0;
  double peak_before_slices = 0;
  for (const Index step : steps_in_order()) {
    const Node& node = nodes_[step];
    for (const Index child : node.children) {
      if (nodes_[child].varies == node.varies) continue;
      held += std::exchange(sizes[child], 0);
      peak_before_slices = std::max(peak_before_slices, std::exchange(peaks[child], 0));
    }
    if (&node != &nodes_.back() || adds_slices_) {
      sizes[step] = std::ceil(node.elements * network_.temporary_element_bytes / alignment) * alignment;
    }
    const auto [left, right] = node.children;
    const double operands =
        std::min(std::max(peaks[left], sizes[left] + peaks[right]), std::max(peaks[right], sizes[right] + peaks[left]));
    peaks[step] = std::max(operands, sizes[left] + sizes[right] + sizes[step]);
  }
  // The last size is that of the total of the slices, if there is one.
  return held + sizes.back() + std::max(peak_before_slices, peaks.back());
}

std::vector<double> RotatingTree::bulk_by_label() const {
  std::vector<double> bulk(marks_.size());
  for (const Node& node : std::span(nodes_).subspan(network_.operands.size())) {
    if (&node == &nodes_.back() && !adds_slices_) break;
    for (const Index label : node.labels) bulk[label] += node.elements * node.elements;
  }
  return bulk;
}

std::vector<RotatingTree::Index> RotatingTree::steps_in_order() const {
  std::vector<Index> steps{static_cast<Index>(nodes_.size() - 1)};
  for (std::size_t next = 0; next < steps.size(); ++next) {
    for (const Index child : nodes_[steps[next]].children) {
      if (child >= network_.operands.size()) steps.push_back(child);
    }
  }
  std::ranges::reverse(steps);
  return steps;
}

Tree RotatingTree::pairs() const {
  Tree children;
  for (const Node& node : std::span(nodes_).subspan(network_.operands.size())) {
    children.push_back({node.children[0], node.children[1]});
  }
  return in_running_order(network_.operands.size(), children);
}

}  // namespace ricci::order
