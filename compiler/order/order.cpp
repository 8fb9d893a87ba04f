#include "compiler/order/order.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "compiler/order/search.hpp"

namespace ricci::order {
namespace {

constexpr double max_unfactored_slowdown = 8;

/// Each operand of a step is an argument of its kernel.
constexpr std::size_t max_unfactored_operands = 64;

/// This bound only keeps a search's products of sizes finite.
constexpr double any_size = 0x1p64;

/// About how much faster than memory an intermediate on chip is written and read.
constexpr double chip_speedup = 5;

constexpr std::size_t max_paths_on_chip = 3;
constexpr double max_slowdown_on_chip = 1.5;

/// The path of a tree of pairs, with a step added for each private sum that pays.
Path with_private_sums(const Search& search, const Tree& pairs) {
  const Network& network = search.network;
  std::vector<Side> sides = sides_of(network);
  std::vector<std::size_t> numbers(sides.size());
  std::iota(numbers.begin(), numbers.end(), std::size_t{0});
  Tree tree;
  const auto append = [&](std::vector<std::size_t> operands) {
    tree.push_back(std::move(operands));
    return network.operands.size() + tree.size() - 1;
  };
  for (const Step& step : path_of(network, pairs)) {
    const Side& left = sides[step.operands[0]];
    const Side& right = sides[step.operands[1]];
    const bool is_last = sides.size() == 2 * pairs.size();
    const Side result{elements(network, step.kept), 1,
                      is_last ? network.output.element_bytes : network.temporary_element_bytes};
    const double positions = result.elements * elements(network, step.summed);
    const double shared = left.elements * left.private_positions / positions * right.elements * right.private_positions;
    const Pairing pairing = price_pair(search, left, right, shared, result);

    std::vector<std::size_t> operands{numbers[step.operands[0]], numbers[step.operands[1]]};
    if (pairing.sums_left_first) operands[0] = append({operands[0]});
    if (pairing.sums_right_first) operands[1] = append({operands[1]});
    numbers.push_back(append(std::move(operands)));
    sides.push_back(result);
  }
  return path_of(network, tree);
}

/// The same steps, with each subtree finished before the next is begun, so that few temporaries are alive at once. The
/// subtree that needs the most room beyond its own result goes first.
Path depth_first(const Network& network, Path path) {
  const std::size_t given = network.operands.size();
  std::vector<double> sizes(given);
  std::vector<double> peaks(given);
  Tree visits;
  for (const Step& step : path) {
    std::vector<std::size_t>& children = visits.emplace_back(step.operands);
    std::ranges::stable_sort(children, std::greater(), [&](std::size_t value) { return peaks[value] - sizes[value]; });
    double held = 0;
    double peak = 0;
    for (const std::size_t child : children) {
      peak = std::max(peak, held + peaks[child]);
      held += sizes[child];
    }
    sizes.push_back(elements(network, step.kept));
    peaks.push_back(std::max(peak, held + sizes.back()));
  }
  return renumbered(given, std::move(path), running_order(given, visits), &Step::operands);
}

/// Nothing if a temporary is too large.
std::optional<Path> find_pairwise(Finder& finder, const Search& search) {
  const Network& network = search.network;
  const bool is_exact = network.operands.size() <= max_exact_operands && !finder.is_fixed();
  const std::optional<Tree> pairs = is_exact ? search_exactly(search) : finder.cheapest(network, search.rates);
  if (!pairs) return std::nullopt;
  Path path = with_private_sums(search, *pairs);
  const auto is_too_large = [&](const Step& step) {
    return &step != &path.back() && elements(network, step.kept) > search.max_temporary_elements;
  };
  if (!is_exact && std::ranges::any_of(path, is_too_large)) return std::nullopt;
  return depth_first(network, std::move(path));
}

double total_flops(const Network& network, const Path& path) {
  double flops = 0;
  for (const Work& work : work_of(network, path)) flops += work.flops;
  return flops;
}

std::optional<Path> unfactor(const Search& search, const Path& path) {
  const Network& network = search.network;
  // For each value of the old path, the values of the new one whose product stands for it.
  Tree factors;
  for (std::size_t operand = 0; operand < network.operands.size(); ++operand) factors.push_back({operand});
  Tree tree;
  for (const Step& step : path) {
    std::vector<std::size_t> operands;
    for (const std::size_t value : step.operands) {
      operands.insert(operands.end(), factors[value].begin(), factors[value].end());
    }
    if (operands.size() > max_unfactored_operands) return std::nullopt;
    if (&step == &path.back() || elements(network, step.kept) <= search.max_temporary_elements) {
      tree.push_back(std::exchange(operands, {network.operands.size() + tree.size()}));
    }
    factors.push_back(std::move(operands));
  }
  Path unfactored = path_of(network, tree);
  if (total_flops(network, unfactored) > max_unfactored_slowdown * total_flops(network, path)) return std::nullopt;
  return unfactored;
}

}  // namespace

double seconds_of(const Network& network, const Path& path, const compiler::Rates& rates) {
  const std::vector<double> seconds = price_steps(network, path, rates);
  return std::accumulate(seconds.begin(), seconds.end(), 0.0);
}

std::optional<Path> find_path(Finder& finder, const Network& network, const compiler::Rates& rates,
                              const Budget& budget) {
  const Search search{network, rates, static_cast<double>(budget.temporary_bytes) / network.temporary_element_bytes};
  if (budget.excess == Excess::avoid) return find_pairwise(finder, search);
  if (budget.excess == Excess::chain && network.operands.size() > max_exact_operands) return std::nullopt;
  const std::optional<Path> cheapest = find_pairwise(finder, {network, rates, any_size});
  return cheapest && budget.excess == Excess::unfactor ? unfactor(search, *cheapest) : cheapest;
}

Path path_in_slices(const Network& network, const compiler::Rates& rates, const SlicedTree& tree) {
  Network slice = network;
  slice.extents = tree.thicknesses;
  Path path = depth_first(slice, with_private_sums({slice, rates, any_size}, tree.pairs));
  const std::vector<bool> varies = varying_values(network, tree.thicknesses, path);
  std::vector<std::size_t> sequence(path.size());
  std::iota(sequence.begin(), sequence.end(), network.operands.size());
  std::ranges::stable_partition(sequence, [&](std::size_t value) { return !varies[value]; });
  return renumbered(network.operands.size(), std::move(path), sequence, &Step::operands);
}

std::vector<Path> find_paths_on_chip(const Network& network, const compiler::Rates& rates) {
  if (network.operands.size() > max_exact_operands) return {};
  // A chain has no launches between its steps, and its terms are plain multiply-adds.
  const compiler::Rates on_chip{.flops_per_second = rates.operations_per_second,
                                .bytes_per_second = chip_speedup * rates.bytes_per_second,
                                .launch_seconds = 0};
  const Search search{network, on_chip, any_size};
  std::vector<Path> paths;
  for (const Tree& pairs : search_last_steps(search, max_paths_on_chip, max_slowdown_on_chip)) {
    paths.push_back(depth_first(network, with_private_sums(search, pairs)));
  }
  return paths;
}

}  // namespace ricci::order
