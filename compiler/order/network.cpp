#include "compiler/order/network.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ricci::order {
namespace {

const Labels& labels_of(const Network& network, const Path& path, std::size_t value) {
  const std::size_t given = network.operands.size();
  return value < given ? network.operands[value].labels : path[value - given].kept;
}

}  // namespace

double count_slices(const Network& network, const Thicknesses& thicknesses) {
  double count = 1;
  for (Label label = 0; label < thicknesses.size(); ++label) {
    count *= std::ceil(network.extents[label] / thicknesses[label]);
  }
  return count;
}

bool adds_slices(const Network& network, const Thicknesses& thicknesses) {
  for (Label label = 0; label < thicknesses.size(); ++label) {
    if (thicknesses[label] < network.extents[label] && !std::ranges::binary_search(network.output.labels, label)) {
      return true;
    }
  }
  return false;
}

double elements(const Network& network, const Labels& labels) {
  double count = 1;
  for (const Label label : labels) count *= network.extents[label];
  return count;
}

std::vector<std::size_t> count_uses(const Network& network) {
  std::vector<std::size_t> uses(network.extents.size());
  for (const Label label : network.output.labels) ++uses[label];
  for (const Operand& operand : network.operands) {
    for (const Label label : operand.labels) ++uses[label];
  }
  return uses;
}

Path path_of(const Network& network, const Tree& tree) {
  std::vector<std::size_t> uses = count_uses(network);
  Path path;
  for (const std::vector<std::size_t>& operands : tree) {
    Labels all;
    for (const std::size_t value : operands) {
      const Labels& labels = labels_of(network, path, value);
      const auto added = all.insert(all.end(), labels.begin(), labels.end());
      std::ranges::inplace_merge(all, added);
    }
    Step& step = path.emplace_back(Step{operands});
    for (auto next = all.begin(); next != all.end();) {
      const Label label = *next;
      std::size_t count = 0;
      for (; next != all.end() && *next == label; ++next) ++count;
      (count < uses[label] ? step.kept : step.summed).push_back(label);
      uses[label] -= count - 1;
    }
  }
  return path;
}

std::vector<std::size_t> running_order(std::size_t operands, const Tree& steps) {
  // Walking down from the root, last child first, meets the steps in the reverse of that order.
  std::vector<std::size_t> values;
  for (std::vector<std::size_t> pending{operands + steps.size() - 1}; !pending.empty();) {
    const std::size_t value = pending.back();
    pending.pop_back();
    if (value < operands) continue;
    values.push_back(value);
    pending.insert(pending.end(), steps[value - operands].begin(), steps[value - operands].end());
  }
  std::ranges::reverse(values);
  return values;
}

Tree in_running_order(std::size_t operands, const Tree& steps) {
  return renumbered(operands, steps, running_order(operands, steps));
}

std::vector<bool> varying_values(const Network& network, const Thicknesses& thicknesses, const Path& path) {
  std::vector<bool> varies;
  varies.reserve(network.operands.size() + path.size());
  const auto is_sliced = [&](Label label) { return thicknesses[label] < network.extents[label]; };
  for (const Operand& operand : network.operands) varies.push_back(std::ranges::any_of(operand.labels, is_sliced));
  for (const Step& step : path) {
    varies.push_back(std::ranges::any_of(step.operands, [&](std::size_t value) -> bool { return varies[value]; }));
  }
  return varies;
}

double step_flops(const Network& network, std::size_t operands, double positions, double kept) {
  // A sum at least doubles the positions, so rounding in the caller's counts cannot tip this.
  const bool sums = positions > 1.5 * kept;
  return positions * (static_cast<double>(operands - 1) * network.multiply_flops + (sums ? network.add_flops : 0));
}

std::vector<Work> work_of(const Network& network, const Path& path) {
  std::vector<Work> work;
  for (const Step& step : path) {
    const double kept = elements(network, step.kept);
    double bytes = kept * (&step == &path.back() ? network.output.element_bytes : network.temporary_element_bytes);
    for (const std::size_t value : step.operands) {
      const bool is_given = value < network.operands.size();
      bytes += elements(network, labels_of(network, path, value)) *
               (is_given ? network.operands[value].element_bytes : network.temporary_element_bytes);
    }
    work.push_back({step_flops(network, step.operands.size(), kept * elements(network, step.summed), kept), bytes});
  }
  return work;
}

std::vector<double> price_steps(const Network& network, const Path& path, const compiler::Rates& rates) {
  std::vector<double> seconds;
  for (const Work& work : work_of(network, path)) seconds.push_back(rates.seconds(work.flops, work.bytes));
  return seconds;
}

}  // namespace ricci::order
