#include "tests/support/networks.hpp"

#include <algorithm>

namespace ricci::test {

Network lattice(std::int64_t side, std::int64_t bond) {
  Network network;
  for (std::int64_t site = 0; site < side * side; ++site) {
    LabelLists::Term& bonds = network.labels.inputs.emplace_back();
    if (site % side > 0) bonds.push_back(2 * (site - 1));
    if (site % side < side - 1) bonds.push_back(2 * site);
    if (site >= side) bonds.push_back(2 * (site - side) + 1);
    if (site < side * (side - 1)) bonds.push_back(2 * site + 1);
    network.shapes.emplace_back(bonds.size(), bond);
  }
  return network;
}

Network random_network(Random& random, std::int64_t operands, std::int64_t labels, std::int64_t largest_extent) {
  Network network{{std::vector<LabelLists::Term>(operands), LabelLists::Term{}}, std::vector<Shape>(operands)};
  for (std::int64_t label = 0; label < labels; ++label) {
    const std::int64_t extent = random.between(2, largest_extent);
    for (std::int64_t uses = random.chance(0.8) ? 2 : random.between(1, 3); uses > 0; --uses) {
      const std::int64_t operand = random.between(0, operands - 1);
      if (std::ranges::count(network.labels.inputs[operand], label) > 0) continue;
      network.labels.inputs[operand].push_back(label);
      network.shapes[operand].push_back(extent);
    }
    if (random.chance(2.0 / static_cast<double>(labels))) network.labels.output->push_back(label);
  }
  return network;
}

Order random_path(Random& random, std::size_t operands) {
  Order order;
  for (auto left = static_cast<std::int64_t>(operands); left > 1; --left) {
    const std::int64_t first = random.between(0, left - 1);
    const std::int64_t second = (first + random.between(1, left - 1)) % left;
    order.path.push_back({static_cast<std::size_t>(first), static_cast<std::size_t>(second)});
  }
  return order;
}

}  // namespace ricci::test
