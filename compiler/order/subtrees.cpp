#include "compiler/order/subtrees.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/order/search.hpp"

namespace ricci::order {
namespace {

constexpr std::size_t max_leaves = 9;

/// A step is costly if it has this share of the time.
constexpr double costly_share = 0.01;

/// A step in a tree whose values keep their numbers while it is changed.
struct Node {
  std::vector<std::size_t> children{};  ///< None for an operand.
  Operand result{};
  double seconds = 0;
};

/// Writes the steps of a network into `nodes`, given the numbers there of its operands and then of its results.
void put_steps(std::vector<Node>& nodes, const Network& network, const Path& path, const std::vector<double>& seconds,
               const std::vector<std::size_t>& numbers) {
  for (std::size_t step = 0; step < path.size(); ++step) {
    const bool is_last = step + 1 == path.size();
    nodes[numbers[network.operands.size() + step]] = {
        {numbers[path[step].operands[0]], numbers[path[step].operands[1]]},
        is_last ? network.output : Operand{path[step].kept, network.temporary_element_bytes},
        seconds[step]};
  }
}

/// `part` is the whole network's but for its operands and output.
void refine(std::vector<Node>& nodes, std::size_t root, Network& part, const compiler::Rates& rates) {
  std::vector<std::size_t> numbers = {root};
  std::vector<std::size_t> steps;
  double before = 0;
  while (numbers.size() < max_leaves) {
    const auto costliest = std::ranges::max_element(numbers, {}, [&](std::size_t n) { return nodes[n].seconds; });
    const Node& node = nodes[*costliest];
    if (node.children.empty()) break;
    steps.push_back(std::exchange(*costliest, node.children[0]));
    numbers.push_back(node.children[1]);
    before += node.seconds;
  }
  if (steps.size() < 2) return;

  part.operands.clear();
  for (const std::size_t leaf : numbers) part.operands.push_back(nodes[leaf].result);
  part.output = nodes[root].result;
  const std::optional<Tree> best = search_exactly({part, rates, HUGE_VAL});
  if (!best) return;
  const Path path = path_of(part, *best);
  const std::vector<double> seconds = price_steps(part, path, rates);
  if (std::accumulate(seconds.begin(), seconds.end(), 0.0) >= before) return;
  numbers.insert(numbers.end(), steps.rbegin(), steps.rend());
  put_steps(nodes, part, path, seconds, numbers);
}

}  // namespace

Tree refine_subtrees(const Network& network, const compiler::Rates& rates, const Tree& pairs) {
  const std::size_t given = network.operands.size();
  std::vector<Node> nodes(given + pairs.size());
  for (std::size_t operand = 0; operand < given; ++operand) nodes[operand].result = network.operands[operand];
  std::vector<std::size_t> numbers(nodes.size());
  std::iota(numbers.begin(), numbers.end(), std::size_t{0});
  const Path path = path_of(network, pairs);
  const std::vector<double> seconds = price_steps(network, path, rates);
  put_steps(nodes, network, path, seconds, numbers);

  const double costly = costly_share * std::accumulate(seconds.begin(), seconds.end(), 0.0);
  Network part = network;
  for (std::size_t node = given; node < nodes.size(); ++node) {
    if (nodes[node].seconds > costly) refine(nodes, node, part, rates);
  }

  Tree children;
  for (std::size_t node = given; node < nodes.size(); ++node) children.push_back(std::move(nodes[node].children));
  return in_running_order(given, children);
}

}  // namespace ricci::order
