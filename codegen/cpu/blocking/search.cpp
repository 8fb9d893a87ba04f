#include "codegen/cpu/blocking/search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "codegen/annealer.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu::blocking {
namespace {

constexpr int steps_for_each_axis = 60;
constexpr int most_counted_axes = 10;
constexpr int rounds = 4;
constexpr double first_temperature = 0.4;
constexpr std::int64_t longest = 1 << 17;
constexpr std::int64_t longest_table = 512;  // So that those of all folds stay in the L1 cache.
constexpr std::int64_t longest_open_sum =
    512;  // Of a product, whose true strides may suit the caches far worse than the typical.

/// A ragged axis gives the phases more edges to compile.
constexpr double ragged_slowdown = 1.01;

/// The lengths that a cache tile may have on an axis: short divisors, and lengths that cut it evenly into whole tiles.
std::vector<std::int64_t> lengths_for(const ir::Extent& axis, std::int64_t most) {
  const std::int64_t extent = axis.value;
  std::set<std::int64_t> lengths = {1};
  for (std::int64_t length = 2; axis.is_static() && length <= std::min<std::int64_t>(extent, 64); ++length) {
    if (extent % length == 0) lengths.insert(length);
  }
  if (axis.is_static() || extent < 12) lengths.insert(extent);
  if (!axis.is_static() && extent <= longest_table / 2) lengths.insert(round_up(2 * extent, 48));  // For those near it.
  for (std::int64_t count = divide_up(extent, most); extent / count >= 12; count += 1 + count / 4) {
    const std::int64_t least = divide_up(extent, count);
    if (axis.is_static() && extent % count == 0) lengths.insert(least);
    for (const std::int64_t multiple : {16, 48}) {
      if (round_up(least, multiple) < extent || !axis.is_static()) lengths.insert(round_up(least, multiple));
    }
  }
  return {lengths.begin(), lengths.end()};
}

std::int64_t longest_on(const Outline& outline, ir::AxisId axis) {
  if (!folds_on(*outline.kernel, axis).empty()) return longest_table;
  const bool is_open_sum = outline.summed.contains(axis) && !outline.kernel->axes[axis].is_static();
  return is_open_sum && outline.groups.size() > 2 ? longest_open_sum : longest;
}

/// Simulated annealing over the cache tiles of one strategy.
class Search {
 public:
  Search(const Outline& outline, const Strategy& strategy) : flow_(outline, strategy) {
    best_.choice = {strategy, outline.extents};
    axes_ = outline.parallel;
    if (strategy.holds_totals) axes_.insert(axes_.end(), outline.stepped.begin(), outline.stepped.end());
    for (const ir::AxisId axis : axes_) {
      lengths_.push_back(lengths_for(outline.kernel->axes[axis], longest_on(outline, axis)));
      best_.choice.cache_tile[axis] = 1;
    }
  }

  const Candidate& best() const { return best_; }
  double cycles() const { return best_cycles_; }

  /// Each run starts afresh, since the best cache tiles of different kinds lie far apart.
  void run(int effort) {
    const int steps = effort * steps_for_each_axis * std::min(static_cast<int>(axes_.size()), most_counted_axes);
    PerAxis current = best_.choice.cache_tile;
    for (const ir::AxisId axis : axes_) current[axis] = 1;
    const double cycles = visit(current);
    if (!std::isfinite(cycles)) return;
    annealer_.run(current, cycles, steps, std::bind_front(&Search::move, this), std::bind_front(&Search::visit, this),
                  [&](int left) { return first_temperature * std::pow(1.0 * left / steps, 3); });
  }

 private:
  void move(PerAxis& cache_tile) {
    const std::size_t index = annealer_.below(axes_.size());
    cache_tile[axes_[index]] = annealer_.draw_length(lengths_[index], cache_tile[axes_[index]]);
  }

  double visit(const PerAxis& cache_tile) {
    if (!estimate_cache_tile(flow_, cache_tile, estimate_)) return HUGE_VAL;
    double cycles = estimate_.elapsed_cycles(flow_.outline.target);
    for (const ir::AxisId axis : axes_) cycles *= is_ragged(flow_.outline, cache_tile, axis) ? ragged_slowdown : 1;
    if (cycles < best_cycles_) {
      best_cycles_ = cycles;
      best_.choice.cache_tile = cache_tile;
      best_.estimate = estimate_;
    }
    return cycles;
  }

  Flow flow_;
  AxisList axes_;
  std::vector<std::vector<std::int64_t>> lengths_;  ///< For each of those.
  codegen::Annealer annealer_;
  Estimate estimate_;
  Candidate best_;
  double best_cycles_ = HUGE_VAL;
};

}  // namespace

std::vector<Candidate> search(const Outline& outline, std::size_t count) {
  const std::vector<Strategy> strategies = strategies_for(outline);
  std::vector<Search> searches;
  searches.reserve(strategies.size());
  std::vector<Search*> leaders;
  leaders.reserve(strategies.size());
  for (const Strategy& strategy : strategies) leaders.push_back(&searches.emplace_back(outline, strategy));
  // Only the better half go on to the next round.
  for (int round = 1; round <= rounds; ++round) {
    for (Search* leader : leaders) leader->run(round);
    std::ranges::stable_sort(leaders, {}, &Search::cycles);
    leaders.resize(std::min(leaders.size(), std::max(count, leaders.size() / 2)));
  }
  std::vector<Candidate> candidates;
  for (const Search* leader : leaders) {
    if (candidates.size() < count && std::isfinite(leader->cycles())) candidates.push_back(leader->best());
  }
  return candidates;
}

}  // namespace ricci::cpu::blocking
