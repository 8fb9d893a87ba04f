// The search goes in *rounds*, each twice as long as the one before. A round is several independent runs, each of which
// starts from a new greedy tree or from one of the best so far.
#include "compiler/order/anneal.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <mutex>
#include <utility>

#include "compiler/order/measure.hpp"
#include "compiler/order/run.hpp"
#include "compiler/support/parallel.hpp"

namespace ricci::order {
namespace {

constexpr std::size_t runs_per_round = 8;
constexpr std::size_t new_runs_per_round = 2;
constexpr std::size_t parents = 2;
constexpr int budgeted_rounds = 4;

/// A little under the share of all rounds but the last.
constexpr double share_before_slices = 0.4;

// With no budget, the first round is in proportion to the operands. Rounds then go on until the search has taken about
// as long, on one core, as the contraction would, or until a network of this size has little more to give.
constexpr double first_steps_per_operand = 2000;
constexpr double max_steps_per_pair = 5000;
constexpr double max_default_steps = 0x1p27;
constexpr double steps_per_second = 5e6;

class Rounds {
 public:
  Rounds(const Goal& goal, const SearchOptions& options)
      : goal_(goal),
        options_(options),
        clock_({.seconds = options.seconds.value_or(HUGE_VAL)}),
        random_(options.seed) {}

  Rounds(const Goal& goal, const SearchOptions& options, const Tree& start) : Rounds(goal, options) {
    RotatingTree tree(goal.network, goal.rates, {start, goal.network.extents});
    best_.push_back(settle(goal, tree));
  }

  /// It ends early if a later search will have to slice the best tree to fit `later_bytes`.
  SlicedTree search(double later_bytes = HUGE_VAL) && {
    if (options_.steps || options_.seconds) {
      spend({options_.steps ? static_cast<double>(*options_.steps) : HUGE_VAL, options_.seconds.value_or(HUGE_VAL)},
            later_bytes);
    } else {
      spend_by_cost();
    }
    return std::move(best_.front().tree);
  }

 private:
  void spend(Allowance budget, double later_bytes) {
    const auto share_after = [](int rounds) { return (std::exp2(rounds) - 1) / (std::exp2(budgeted_rounds) - 1); };
    const auto is_over = [&] {
      return clock_.has_spent(1) ||
             (clock_.has_spent(share_before_slices) &&
              RotatingTree(goal_.network, goal_.rates, best_.front().tree).peak_bytes() > later_bytes);
    };
    for (int round = 0; round < budgeted_rounds && (round == 0 || !is_over()); ++round) {
      const double from = share_after(round);
      const double to = share_after(round + 1);
      play({budget.steps * (to - from), budget.seconds * to - clock_.seconds()}, from, to);
    }
  }

  void spend_by_cost() {
    const auto operands = static_cast<double>(goal_.network.operands.size());
    double spent = first_steps_per_operand * operands;
    play({spent}, 0, 0);
    while (true) {
      const double wanted = std::min(
          {best_.front().seconds * steps_per_second, max_steps_per_pair * operands * operands, max_default_steps});
      if (wanted < 2 * spent) return;
      play({spent}, spent / wanted, 2 * spent / wanted);
      spent *= 2;
    }
  }

  /// One round, which takes the search from one share of its budget to another.
  void play(Allowance round, double from, double to) {
    // Under a budget of time alone there is no order to repeat, so every core is kept busy.
    const std::size_t cores = count_cores();
    const std::size_t turns = (runs_per_round + cores - 1) / cores;
    const std::size_t runs = std::isfinite(round.steps) ? runs_per_round : turns * cores;
    const Allowance each{round.steps / static_cast<double>(runs), round.seconds / static_cast<double>(turns)};
    const std::uint64_t seed = random_();
    std::vector<Candidate> results(runs);
    std::mutex mutex;
    double done = 0;
    parallel_for(runs, [&](std::size_t index) {
      // On a large network, even a run with no allowance takes long.
      if (index > 0 && clock_.has_spent(1)) return;
      const Allowance allowance{each.steps, std::min(each.seconds, clock_.seconds_left())};
      const bool is_new = best_.empty() || index % runs_per_round < new_runs_per_round;
      results[index] =
          run(goal_, is_new ? nullptr : &best_[index % best_.size()].tree, allowance, Random(seed + index));
      const std::scoped_lock lock(mutex);
      report(results[index], from + (to - from) * ++done / static_cast<double>(runs));
    });
    std::erase_if(results, [](const Candidate& skipped) { return skipped.tree.pairs.empty(); });
    std::ranges::move(results, std::back_inserter(best_));
    std::ranges::stable_sort(best_, {}, &Candidate::rank);
    best_.resize(std::min(best_.size(), parents));
  }

  void report(const Candidate& candidate, double share) {
    if (!options_.progress) return;
    if (candidate.rank() <= reported_.rank()) reported_ = candidate;
    reported_share_ = std::max(reported_share_, share);
    options_.progress(reported_share_, measure(goal_.network, reported_.tree).log10_flops);
  }

  Goal goal_;
  const SearchOptions& options_;
  Meter clock_;
  Random random_;
  std::vector<Candidate> best_;
  Candidate reported_;
  double reported_share_ = 0;
};

}  // namespace

Tree anneal(const Network& network, const compiler::Rates& rates, const SearchOptions& options, double bytes) {
  return Rounds({network, rates}, options).search(bytes).pairs;
}

SlicedTree anneal_within(const Network& network, const compiler::Rates& rates, const SearchOptions& options,
                         const Tree& start, double bytes) {
  return Rounds({network, rates, bytes}, options, start).search();
}

}  // namespace ricci::order
