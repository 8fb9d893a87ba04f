#include "compiler/order/finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "compiler/ir/lowered.hpp"
#include "compiler/order/anneal.hpp"
#include "compiler/order/meter.hpp"
#include "compiler/order/pair_up.hpp"
#include "compiler/order/rotating_tree.hpp"
#include "compiler/order/search.hpp"
#include "compiler/order/slices.hpp"
#include "compiler/order/subtrees.hpp"

namespace ricci::order {
namespace {

/// All that decides a search. The first line is for people.
std::string key_of(const Network& network, const compiler::Rates& rates, const SearchOptions& options, double bytes) {
  std::string key = fmt::format("{} operands, seed {}", network.operands.size(), options.seed);
  const auto out = std::back_inserter(key);
  if (options.steps) fmt::format_to(out, ", {} steps", *options.steps);
  if (options.seconds) fmt::format_to(out, ", {} seconds", *options.seconds);
  if (std::isfinite(bytes)) fmt::format_to(out, ", within {} bytes", bytes);
  fmt::format_to(out, "\n{} {} {} {} {} {}\n{}\n", rates.flops_per_second, rates.bytes_per_second, rates.launch_seconds,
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

void Finder::share_time(std::size_t large_networks) {
  if (options_.seconds && large_networks > 1) *options_.seconds /= static_cast<double>(large_networks);
}

void Finder::expect(std::size_t large_networks, double bytes) {
  share_time(large_networks);
  expected_bytes_ = bytes;
}

void Finder::fix(GivenTree tree) {
  // One step of all the operands, which is NumPy's path when it does not search, leaves everything open.
  if (tree.steps.size() == 1 && tree.steps.front().size() > 2 && tree.thicknesses.empty()) return;
  share_time(std::ranges::count_if(tree.steps, [](const auto& step) { return step.size() > max_exact_operands; }));
  fixed_ = std::move(tree);
}

SlicedTree Finder::remember(const Network& network, const compiler::Rates& rates, double bytes,
                            const SearchWith& search) {
  const std::string key = key_of(network, rates, options_, bytes);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  // A small network has few orders, and is worth neither the caller's budget nor a file.
  if (network.operands.size() <= max_exact_operands) return known_[key] = search({});

  std::optional<SlicedTree> tree = store_.find ? store_.find(key) : std::nullopt;
  if (!tree || !fits(network, *tree)) {
    // The search for slices has what the one for the order has left.
    double& spent = seconds_spent_[key_of(network, rates, options_, HUGE_VAL)];
    SearchOptions options = options_;
    if (options.seconds) options.seconds = std::max(*options.seconds - spent, 0.0);
    const Meter clock(Allowance{});
    tree = search(options);
    spent += clock.seconds();
    if (store_.keep) store_.keep(key, *tree);
  }
  return known_[key] = std::move(*tree);
}

Tree Finder::search_freely(const Network& network, const compiler::Rates& rates) {
  const auto search = [&](const SearchOptions& options) -> SlicedTree {
    std::optional<Tree> pairs;
    if (network.operands.size() <= max_exact_operands) pairs = search_exactly({network, rates, HUGE_VAL});
    const double bytes = fixed_ ? HUGE_VAL : expected_bytes_;
    if (!pairs) pairs = refine_subtrees(network, rates, anneal(network, rates, options, bytes));
    return {std::move(*pairs), network.extents};
  };
  return remember(network, rates, HUGE_VAL, search).pairs;
}

Tree Finder::cheapest(const Network& network, const compiler::Rates& rates) {
  if (!fixed_) return search_freely(network, rates);
  Network slice = network;
  if (!fixed_->thicknesses.empty()) slice.extents = fixed_->thicknesses;
  return pair_up(slice, fixed_->steps, [&](const Network& step) { return search_freely(step, rates); });
}

SlicedTree Finder::within(const Network& network, const compiler::Rates& rates, double bytes, double searched_bytes) {
  SlicedTree found{cheapest(network, rates),
                   fixed_ && !fixed_->thicknesses.empty() ? fixed_->thicknesses : network.extents};
  const bool has_room = searched_bytes >= compiler::workspace_alignment;
  if (!fixed_ && has_room && RotatingTree(network, rates, found).peak_bytes() > searched_bytes) {
    found = remember(network, rates, searched_bytes, [&](const SearchOptions& options) {
      return anneal_within(network, rates, options, found.pairs, searched_bytes);
    });
  }
  RotatingTree tree(network, rates, found);
  cut_to_fit(network, tree, bytes);
  return {std::move(found.pairs), tree.thicknesses()};
}

}  // namespace ricci::order
