#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "compiler/order/cost_model.hpp"
#include "compiler/order/network.hpp"
#include "ricci/order.hpp"

namespace ricci::order {

/// Where the results of long searches outlive a process. Either function may be empty.
struct Store {
  std::function<std::optional<SlicedTree>(const std::string& key)> find{};
  std::function<void(const std::string& key, const SlicedTree& tree)> keep{};
};

/// Finds trees of pairs for networks of two or more operands, and makes no search twice.
class Finder {
 public:
  Finder(SearchOptions options, Store store) : options_(std::move(options)), store_(std::move(store)) {}

  /// From now on the tree is this one, with at least these slices.
  void fix(SlicedTree tree) { fixed_ = std::move(tree); }
  bool is_fixed() const { return fixed_.has_value(); }

  /// The cheapest tree there is for up to 12 operands, and the cheapest that annealing finds above.
  Tree cheapest(const Network& network, const compiler::CostModel& costs);

  /// A tree whose estimated peak is within `bytes`, or else the one that came closest. It is searched for under
  /// `searched_bytes`, which is no less, and then cut further; if that is infinite, it is the cheapest tree.
  SlicedTree within(const Network& network, const compiler::CostModel& costs, double bytes, double searched_bytes);

 private:
  SlicedTree remember(const Network& network, const compiler::CostModel& costs, double bytes,
                      const std::function<SlicedTree()>& search);

  SearchOptions options_;
  Store store_;
  std::optional<SlicedTree> fixed_;
  std::map<std::string, SlicedTree> known_;
};

}  // namespace ricci::order
