#include "codegen/cpu/box/search.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu::box {
namespace {

constexpr int steps_for_each_axis = 60;
constexpr int most_counted_axes = 10;
constexpr int rounds = 4;
constexpr std::int64_t longest = 1 << 17;

/// A ragged axis gives the phases more edges to compile.
constexpr double ragged_slowdown = 1.01;

/// The lengths that a box may have on an axis: short divisors, and lengths that cut it evenly into whole tiles.
std::vector<std::int64_t> lengths_for(const ir::Extent& axis) {
  const std::int64_t extent = axis.value;
  std::set<std::int64_t> lengths = {1};
  for (std::int64_t length = 2; axis.is_static() && length <= std::min<std::int64_t>(extent, 64); ++length) {
    if (extent % length == 0) lengths.insert(length);
  }
  if (axis.is_static()) lengths.insert(extent);
  for (std::int64_t count = divide_up(extent, longest); extent / count >= 12; count += 1 + count / 4) {
    const std::int64_t least = divide_up(extent, count);
    if (axis.is_static() && extent % count == 0) lengths.insert(least);
    for (const std::int64_t multiple : {16, 48}) {
      if (round_up(least, multiple) < extent || !axis.is_static()) lengths.insert(round_up(least, multiple));
    }
  }
  return {lengths.begin(), lengths.end()};
}

/// Simulated annealing over the boxes of one strategy.
class Search {
 public:
  Search(const Outline& outline, const Strategy& strategy) : flow_(outline, strategy) {
    best_.choice = {strategy, outline.extents};
    axes_ = outline.parallel;
    if (strategy.holds_totals) axes_.insert(axes_.end(), outline.stepped.begin(), outline.stepped.end());
    for (const ir::AxisId axis : axes_) {
      lengths_.push_back(lengths_for(outline.kernel->axes[axis]));
      best_.choice.box[axis] = 1;
    }
  }

  const Candidate& best() const { return best_; }
  double cycles() const { return best_cycles_; }

  /// Each run starts afresh, since the best boxes of different kinds lie far apart.
  void run(int effort) {
    const int steps = effort * steps_for_each_axis * std::min(static_cast<int>(axes_.size()), most_counted_axes);
    PerAxis current = best_.choice.box;
    for (const ir::AxisId axis : axes_) current[axis] = 1;
    PerAxis next;
    double current_cycles = visit(current);
    for (int step = 0; step < steps && std::isfinite(current_cycles); ++step) {
      next = current;
      for (std::size_t moves = 1 + below(3); moves > 0; --moves) move(next);
      if (next == current) continue;
      const double cycles = visit(next);
      const double slack = 0.4 * std::pow(1.0 * (steps - step) / steps, 3) * static_cast<double>(below(256)) / 256;
      if (cycles > current_cycles * (1 + slack)) continue;
      current.swap(next);
      current_cycles = cycles;
    }
  }

 private:
  // The standard fixes the generator's output, but not that of its distributions.
  std::size_t below(std::size_t limit) { return random_() % limit; }

  void move(PerAxis& box) {
    const std::size_t index = below(axes_.size());
    const std::vector<std::int64_t>& lengths = lengths_[index];
    const auto place = std::ranges::lower_bound(lengths, box[axes_[index]]) - lengths.begin();
    const auto nearby =
        std::clamp<std::ptrdiff_t>(place + static_cast<std::ptrdiff_t>(below(5)) - 2, 0, std::ssize(lengths) - 1);
    box[axes_[index]] = lengths[below(3) == 0 ? below(lengths.size()) : static_cast<std::size_t>(nearby)];
  }

  double visit(const PerAxis& box) {
    if (!estimate_box(flow_, box, estimate_)) return HUGE_VAL;
    double cycles = estimate_.elapsed_cycles(flow_.outline.target);
    for (const ir::AxisId axis : axes_) cycles *= is_ragged(flow_.outline, box, axis) ? ragged_slowdown : 1;
    if (cycles < best_cycles_) {
      best_cycles_ = cycles;
      best_.choice.box = box;
      best_.estimate = estimate_;
    }
    return cycles;
  }

  Flow flow_;
  AxisList axes_;
  std::vector<std::vector<std::int64_t>> lengths_;  ///< For each of those.
  std::minstd_rand random_;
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

}  // namespace ricci::cpu::box
