#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <queue>
#include <set>
#include <tuple>
#include <utility>

#include "compiler/order/search.hpp"

namespace ricci::order {
namespace {

/// A value is paired with only this many of the smallest values that share a label with it. Otherwise a label that all
/// operands have would make the search quadratic.
constexpr std::size_t partners_per_label = 32;

class Greedy {
 public:
  Greedy(const Search& search, double credit)
      : search_(search), credit_(credit), uses_(count_uses(search.network)), holders_(uses_.size()) {
    for (const Operand& operand : search.network.operands) add_value(operand);
    for (std::size_t value = 0; value < values_.size(); ++value) propose_partners(value);
  }

  std::optional<Tree> run() && {
    while (live_.size() > max_exact_operands) {
      const auto [left, right] = next_pair();
      Operand result{kept_labels(left, right), search_.network.temporary_element_bytes};
      if (elements(search_.network, result.labels) > search_.max_temporary_elements) return std::nullopt;
      contract(left, right, std::move(result));
    }
    if (!finish_exactly()) return std::nullopt;
    return std::move(tree_);
  }

 private:
  /// Values by rising size.
  using Ranking = std::set<std::pair<double, std::size_t>>;
  using Candidate = std::tuple<double, std::size_t, std::size_t>;

  Ranking::value_type rank_of(std::size_t value) const { return {sizes_[value], value}; }

  void add_value(Operand operand) {
    const std::size_t value = values_.size();
    sizes_.push_back(elements(search_.network, operand.labels));
    live_.insert(rank_of(value));
    for (const Label label : operand.labels) holders_[label].insert(rank_of(value));
    values_.push_back(std::move(operand));
  }

  Labels kept_labels(std::size_t left, std::size_t right) const {
    Labels both;
    std::ranges::merge(values_[left].labels, values_[right].labels, std::back_inserter(both));
    Labels kept;
    for (auto first = both.begin(); first != both.end();) {
      const auto last = std::upper_bound(first, both.end(), *first);
      if (std::cmp_less(last - first, uses_[*first])) kept.push_back(*first);
      first = last;
    }
    return kept;
  }

  void propose_partners(std::size_t value) {
    std::set<std::size_t> partners;
    for (const Label label : values_[value].labels) {
      auto holder = holders_[label].begin();
      for (std::size_t left = std::min(holders_[label].size(), partners_per_label); left > 0; --left) {
        partners.insert(holder++->second);
      }
    }
    partners.erase(value);
    for (const std::size_t partner : partners) {
      const double size = elements(search_.network, kept_labels(value, partner));
      if (size > search_.max_temporary_elements) continue;
      // A value that a partner has all the labels of can be absorbed at once: that makes no later step larger.
      const Labels& own = values_[value].labels;
      const Labels& other = values_[partner].labels;
      const bool absorbs = std::ranges::includes(own, other) || std::ranges::includes(other, own);
      candidates_.emplace(absorbs ? -HUGE_VAL : size - credit_ * (sizes_[value] + sizes_[partner]), partner, value);
    }
  }

  /// The best candidate that is still possible, or else the two smallest values.
  std::pair<std::size_t, std::size_t> next_pair() {
    while (!candidates_.empty()) {
      const auto [score, left, right] = candidates_.top();
      candidates_.pop();
      if (live_.contains(rank_of(left)) && live_.contains(rank_of(right))) return {left, right};
    }
    return {live_.begin()->second, std::next(live_.begin())->second};
  }

  void contract(std::size_t left, std::size_t right, Operand result) {
    for (const std::size_t value : {left, right}) {
      live_.erase(rank_of(value));
      for (const Label label : values_[value].labels) {
        holders_[label].erase(rank_of(value));
        --uses_[label];
      }
    }
    for (const Label label : result.labels) ++uses_[label];
    tree_.push_back({left, right});
    add_value(std::move(result));
    propose_partners(values_.size() - 1);
  }

  bool finish_exactly() {
    Network rest = search_.network;
    rest.operands.clear();
    std::vector<std::size_t> numbers;
    for (const auto& [size, value] : live_) {
      rest.operands.push_back(values_[value]);
      numbers.push_back(value);
    }
    const std::optional<Tree> ending = search_exactly({rest, search_.costs, search_.max_temporary_elements});
    if (!ending) return false;
    for (const std::vector<std::size_t>& pair : *ending) {
      numbers.push_back(search_.network.operands.size() + tree_.size());
      tree_.push_back({numbers[pair[0]], numbers[pair[1]]});
    }
    return true;
  }

  const Search& search_;
  double credit_;
  std::vector<std::size_t> uses_;
  std::vector<Ranking> holders_;  ///< For each label, the live values that have it.
  Ranking live_;
  std::vector<Operand> values_;
  std::vector<double> sizes_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates_;
  Tree tree_;
};

}  // namespace

std::optional<Tree> search_greedily(const Search& search, double credit) { return Greedy(search, credit).run(); }

}  // namespace ricci::order
