#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/order/network.hpp"
#include "ricci/order.hpp"

namespace ricci::order {

/// Where the results of long searches outlive a process. Either function may be empty.
struct Store {
  std::function<std::optional<SlicedTree>(const std::string& key)> find{};
  std::function<void(const std::string& key, const SlicedTree& tree)> keep{};
};

/// An order that a user gave. Each step has two or more operands.
struct GivenTree {
  Tree steps{};
  Thicknesses thicknesses{};  ///< Empty if nothing is sliced.
};

/// Finds trees of pairs for networks of two or more operands, and makes no search twice. A budget of time is for all
/// its searches together.
class Finder {
 public:
  Finder(SearchOptions options, Store store) : options_(std::move(options)), store_(std::move(store)) {}

  /// Before any search: tells how many networks will be too large for the exact one, which then share a budget of time
  /// equally, and past what peak they will need slices.
  void expect(std::size_t large_networks, double bytes);

  /// From now on the tree has these steps, and at least these slices.
  void fix(GivenTree tree);
  bool is_fixed() const { return fixed_.has_value(); }

  /// The cheapest tree there is for up to 12 operands, and the cheapest that annealing finds above.
  Tree cheapest(const Network& network, const compiler::Rates& rates);

  /// A tree whose estimated peak is within `bytes`, or else the one that came closest. It is searched for under
  /// `searched_bytes`, which is no less, and then cut further; if that is infinite, it is the cheapest tree.
  SlicedTree within(const Network& network, const compiler::Rates& rates, double bytes, double searched_bytes);

 private:
  using SearchWith = std::function<SlicedTree(const SearchOptions&)>;

  void share_time(std::size_t large_networks);
  SlicedTree remember(const Network& network, const compiler::Rates& rates, double bytes, const SearchWith& search);
  Tree search_freely(const Network& network, const compiler::Rates& rates);

  SearchOptions options_;  ///< Its seconds are those of one network.
  Store store_;
  double expected_bytes_ = HUGE_VAL;
  std::optional<GivenTree> fixed_;
  std::map<std::string, SlicedTree> known_;
  std::map<std::string, double> seconds_spent_;
};

}  // namespace ricci::order
