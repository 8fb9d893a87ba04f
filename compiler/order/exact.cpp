// Dynamic programming over the subsets of the operands: what a subset contracts to does not depend on the order.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "compiler/order/search.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/interrupt.hpp"

namespace ricci::order {
namespace {

/// One bit for each operand, and one above those for the output.
using Set = std::uint32_t;

struct Subset {
  Side result{};
  double touched = 1;  ///< The positions on all the labels that its operands have.
  double seconds = INFINITY;
  Set left = 0;  ///< One half of its cheapest split.
};

/// Labels that the same tensors have act as one, whose extent is the product of theirs.
std::vector<std::pair<Set, double>> extents_by_holders(const Network& network) {
  std::vector<std::pair<Set, double>> labels;
  labels.reserve(network.extents.size());
  for (const double extent : network.extents) labels.emplace_back(0, extent);
  for (std::size_t operand = 0; operand < network.operands.size(); ++operand) {
    for (const Label label : network.operands[operand].labels) labels[label].first |= Set{1} << operand;
  }
  for (const Label label : network.output.labels) labels[label].first |= Set{1} << network.operands.size();

  std::erase_if(labels, [](const auto& label) { return label.first == 0; });
  std::ranges::sort(labels);
  std::size_t kept = 0;
  for (const auto& [set, extent] : labels) {
    if (kept > 0 && labels[kept - 1].first == set) {
      labels[kept - 1].second *= extent;
    } else {
      labels[kept++] = {set, extent};
    }
  }
  labels.resize(kept);
  return labels;
}

/// Every subset's sizes, with the single operands already solved.
std::vector<Subset> measure_subsets(const Network& network) {
  const std::vector<std::pair<Set, double>> extents = extents_by_holders(network);
  std::vector<Subset> subsets(std::size_t{1} << network.operands.size());
  for (Set set = 1; set < subsets.size(); ++set) {
    Subset& subset = subsets[set];
    subset.result.element_bytes = network.temporary_element_bytes;
    for (const auto& [holders, extent] : extents) {
      if ((holders & set) == 0) continue;
      subset.touched *= extent;
      if ((holders & ~set) != 0) subset.result.elements *= extent;
    }
  }
  subsets.back().result.element_bytes = network.output.element_bytes;
  const std::vector<Side> sides = sides_of(network);
  for (std::size_t operand = 0; operand < sides.size(); ++operand) {
    Subset& single = subsets[std::size_t{1} << operand];
    single.result = sides[operand];
    single.seconds = 0;
  }
  return subsets;
}

double price_last_step(const Search& search, const Subset& left, const Subset& right, const Subset& whole) {
  const double shared = left.touched / whole.touched * right.touched;
  return price_pair(search, left.result, right.result, shared, whole.result).seconds;
}

void find_cheapest_split(const Search& search, std::vector<Subset>& subsets, Set set) {
  Subset& whole = subsets[set];
  // The highest operand always goes to the right, so each split comes up once.
  const Set lower = set - std::bit_floor(set);
  for (Set half = lower; half != 0; half = (half - 1) & lower) {
    const Subset& left = subsets[half];
    const Subset& right = subsets[set - half];
    const double before = left.seconds + right.seconds;
    if (before >= whole.seconds) continue;
    const double seconds = before + price_last_step(search, left, right, whole);
    if (seconds < whole.seconds) {
      whole.seconds = seconds;
      whole.left = half;
    }
  }
}

/// Appends the steps that contract `set`, and returns the number of the value that they give.
std::size_t append_steps(Tree& tree, const std::vector<Subset>& subsets, Set set, std::size_t operands) {
  if (std::has_single_bit(set)) return static_cast<std::size_t>(std::countr_zero(set));
  const std::size_t left = append_steps(tree, subsets, subsets[set].left, operands);
  const std::size_t right = append_steps(tree, subsets, set - subsets[set].left, operands);
  tree.push_back({left, right});
  return operands + tree.size() - 1;
}

std::vector<Subset> solve_subsets(const Search& search) {
  const std::size_t operands = search.network.operands.size();
  ensure(operands >= 2 && operands <= max_exact_operands, "the exact search gets a small network");
  check_interrupt();
  std::vector<Subset> subsets = measure_subsets(search.network);
  const auto all = static_cast<Set>(subsets.size() - 1);
  for (Set set = 1; set <= all; ++set) {
    if (set == all || subsets[set].result.elements <= search.max_temporary_elements) {
      find_cheapest_split(search, subsets, set);
    }
  }
  return subsets;
}

Tree tree_of(const Search& search, const std::vector<Subset>& subsets) {
  Tree tree;
  append_steps(tree, subsets, static_cast<Set>(subsets.size() - 1), search.network.operands.size());
  return tree;
}

}  // namespace

std::optional<Tree> search_exactly(const Search& search) {
  const std::vector<Subset> subsets = solve_subsets(search);
  if (subsets.back().left == 0) return std::nullopt;
  return tree_of(search, subsets);
}

std::vector<Tree> search_last_steps(const Search& search, std::size_t count, double max_slowdown) {
  std::vector<Subset> subsets = solve_subsets(search);
  const auto all = static_cast<Set>(subsets.size() - 1);
  std::vector<std::pair<double, Set>> splits;
  for (Set half = 1; half < std::bit_floor(all); ++half) {
    const Subset& left = subsets[half];
    const Subset& right = subsets[all - half];
    const double seconds = left.seconds + right.seconds + price_last_step(search, left, right, subsets[all]);
    if (seconds < max_slowdown * subsets[all].seconds) splits.emplace_back(seconds, half);
  }
  std::ranges::sort(splits);
  std::vector<Tree> trees(std::min(count, splits.size()));
  for (std::size_t i = 0; i < trees.size(); ++i) {
    subsets[all].left = splits[i].second;
    trees[i] = tree_of(search, subsets);
  }
  return trees;
}

}  // namespace ricci::order
