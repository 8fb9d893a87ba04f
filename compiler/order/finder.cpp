#include "compiler/order/finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "compiler/lowered.hpp"
#include "compiler/order/anneal.hpp"
#include "compiler/order/rotating_tree.hpp"
#include "compiler/order/search.hpp"
#include "compiler/order/slices.hpp"
#include "compiler/order/subtrees.hpp"

namespace ricci::order {
namespace {

/// All that decides a search. The first line is for people.
std::string key_of(const Network& network, const compiler::CostModel& costs, const SearchOptions& options,
                   double bytes) {
  std::string key = fmt::format("{} operands, seed {}", network.operands.size(), options.seed);
  const auto out = std::back_inserter(key);
  if (options.steps) fmt::format_to(out, ", {} steps", *options.steps);
  if (options.seconds) fmt::format_to(out, ", {} seconds", *options.seconds);
  if (std::isfinite(bytes)) fmt::format_to(out, ", within {} bytes", bytes);
  fmt::format_to(out, "\n{} {} {} {} {} {}\n{}\n", costs.flops_per_second, costs.bytes_per_second, costs.launch_seconds,
                 network.multiply_flops, network.add_flops, network.temporary_element_bytes,
                 fmt::join(network.extents, " "));
  const auto add = [&](const Operand& each) {
    fmt::format_to(out, "{}: {}\n", each.element_bytes, fmt::join(each.labels, " "));
  };
  std::ranges::for_each(network.operands, add);
  add(network.output);
  return key;
}

bool fits(const Network& network, const SlicedTree& tree) {
  const auto is_within = [](double thickness, double extent) {
    return thickness >= 1 && thickness <= extent && thickness == std::floor(thickness);
  };
  if (tree.pairs.size() + 1 != network.operands.size() ||
      !std::ranges::equal(tree.thicknesses, network.extents, is_within)) {
    return false;
  }
  std::vector<bool> is_waiting(network.operands.size(), true);
  for (const std::vector<std::size_t>& pair : tree.pairs) {
    if (pair.size() != 2) return false;
    for (const std::size_t value : pair) {
      if (value >= is_waiting.size() || !is_waiting[value]) return false;
      is_waiting[value] = false;
    }
    is_waiting.push_back(true);
  }
  return count_slices(network, tree.thicknesses) <= max_slices &&
         count_uneven(network, tree.thicknesses) <= max_uneven_labels;
}

}  // namespace

SlicedTree Finder::remember(const Network& network, const compiler::CostModel& costs, double bytes,
                            const std::function<SlicedTree()>& search) {
  const std::string key = key_of(network, costs, options_, bytes);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  const bool is_long = network.operands.size() > max_exact_operands;
  std::optional<SlicedTree> tree = is_long && store_.find ? store_.find(key) : std::nullopt;
  if (!tree || !fits(network, *tree)) {
    tree = search();
    if (is_long && store_.keep) store_.keep(key, *tree);
  }
  return known_[key] = std::move(*tree);
}

Tree Finder::cheapest(const Network& network, const compiler::CostModel& costs) {
  if (fixed_) return fixed_->pairs;
  const auto search = [&]() -> SlicedTree {
    std::optional<Tree> pairs;
    if (network.operands.size() <= max_exact_operands) pairs = search_exactly({network, costs, HUGE_VAL});
    if (!pairs) pairs = refine_subtrees(network, costs, anneal(network, costs, options_));
    return {std::move(*pairs), network.extents};
  };
  return remember(network, costs, HUGE_VAL, search).pairs;
}

SlicedTree Finder::within(const Network& network, const compiler::CostModel& costs, double bytes,
                          double searched_bytes) {
  SlicedTree found = fixed_ ? *fixed_ : SlicedTree{cheapest(network, costs), network.extents};
  const bool has_room = searched_bytes >= compiler::workspace_alignment;
  if (!fixed_ && has_room && RotatingTree(network, costs, found).peak_bytes() > searched_bytes) {
    // A small network has few orders, and is not worth the caller's budget.
    const SearchOptions options = network.operands.size() > max_exact_operands ? options_ : SearchOptions{};
    found = remember(network, costs, searched_bytes,
                     [&] { return anneal_within(network, costs, options, found.pairs, searched_bytes); });
  }
  RotatingTree tree(network, costs, found);
  cut_to_fit(network, tree, bytes);
  return {std::move(found.pairs), tree.thicknesses()};
}

}  // namespace ricci::order
