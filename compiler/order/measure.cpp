// In logarithms, since the sizes in a poor order of a large network are past any double.
#include "compiler/order/measure.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/order/rotating_tree.hpp"

namespace ricci::order {
namespace {

double log2_product(const std::vector<double>& extents, const Labels& labels) {
  double sum = 0;
  for (const Label label : labels) sum += std::log2(extents[label]);
  return sum;
}

double log2_sum(const std::vector<double>& logarithms) {
  const double largest = std::ranges::max(logarithms);
  double sum = 0;
  for (const double each : logarithms) sum += std::exp2(each - largest);
  return largest + std::log2(sum);
}

}  // namespace

OrderCost measure(const Network& network, const SlicedTree& tree) {
  OrderCost cost{.slices = count_slices(network, tree.thicknesses),
                 .peak_bytes = RotatingTree(network, {}, tree).peak_bytes()};
  std::vector<double> mean_thicknesses(network.extents.size());
  std::ranges::transform(network.extents, tree.thicknesses, mean_thicknesses.begin(),
                         [](double extent, double thickness) { return extent / std::ceil(extent / thickness); });

  const Path path = path_of(network, tree.pairs);
  const std::vector<bool> varies = varying_values(network, tree.thicknesses, path);
  std::vector<double> whole;
  std::vector<double> sliced;
  for (const Step& step : path) {
    const double repeats = varies[network.operands.size() + whole.size()] ? cost.slices : 1;
    whole.push_back(log2_product(network.extents, step.kept) + log2_product(network.extents, step.summed));
    sliced.push_back(log2_product(mean_thicknesses, step.kept) + log2_product(mean_thicknesses, step.summed) +
                     std::log2(repeats));
    cost.log2_size = std::max(cost.log2_size, log2_product(tree.thicknesses, step.kept));
  }
  cost.log10_flops = log2_sum(sliced) * std::log10(2);
  cost.overhead = std::exp2(log2_sum(sliced) - log2_sum(whole));
  return cost;
}

}  // namespace ricci::order
