#include "compiler/order/run.hpp"

#include <algorithm>
#include <optional>

#include "compiler/order/greedy.hpp"
#include "compiler/order/slices.hpp"
#include "compiler/support/interrupt.hpp"

namespace ricci::order {
namespace {

// A run has this many stages, each at one temperature. The last takes only what is no worse.
constexpr int stages = 40;
constexpr double coldest_start = 0.15;
constexpr double hottest_start = 1.2;
constexpr double last_temperature = 0.03;

// Most runs work on the simplified network until they are nearly cold.
constexpr double freezing_chance = 0.75;
constexpr int frozen_stages = 37;

// A run that slices stays hot while it makes its cuts.
constexpr int cutting_stages = 22;
constexpr int stages_between_thickenings = 4;

// A new tree is the best of the greedy ones that a share of its run pays for.
constexpr double greedy_share = 0.2;
constexpr double greedy_steps_per_operand = 40;

SlicedTree best_greedy_tree(const Goal& goal, Meter& meter, Random& random) {
  Candidate best;
  while (best.tree.pairs.empty() || !meter.has_spent(greedy_share)) {
    SlicedTree tree{draw_greedy_tree(goal.network, meter, random), goal.network.extents};
    const double seconds = RotatingTree(goal.network, goal.rates, tree).seconds();
    if (seconds <= best.seconds) best = {.tree = std::move(tree), .seconds = seconds};
    check_interrupt();
    meter.count(greedy_steps_per_operand * static_cast<double>(goal.network.operands.size()));
  }
  return std::move(best.tree);
}

/// Undoes some of a tree's cuts, and then lowers its peak stage by stage, so that the tree can adapt to each new cut.
/// In between, large temporaries are made dear.
class Squeeze {
 public:
  Squeeze(const Goal& goal, RotatingTree& tree, Random& random)
      : goal_(goal),
        tree_(tree),
        noise_([&random, most = draw_between(random, 0.01, 1)] { return 1 + most * unit_of(random()); }),
        largest_share_(draw_between(random, 0.03, 0.7)) {
    Thicknesses thicknesses = tree.thicknesses();
    const double share_undone = draw_between(random, 0.1, 1);
    for (Label label = 0; label < thicknesses.size(); ++label) {
      if (draw_chance(random, share_undone)) thicknesses[label] = goal.network.extents[label];
    }
    tree.set_slices(thicknesses);
    first_excess_ = std::max(tree.peak_bytes() / (goal.bytes + 1), 1.0);
  }

  void before_stage(int stage) {
    const double to_go = std::max(1 - static_cast<double>(stage) / cutting_stages, 0.0);
    const double bytes = (goal_.bytes + 1) * std::pow(first_excess_, to_go) - 1;
    tree_.set_slices(tree_.thicknesses());
    cut_to_fit(goal_.network, tree_, bytes, noise_);
    if ((stage + 1) % stages_between_thickenings == 0) thicken_within(goal_.network, tree_, bytes);
    const double most_elements = largest_share_ * bytes / goal_.network.temporary_element_bytes;
    tree_.set_slices(tree_.thicknesses(), std::max(most_elements, 1.0));
  }

 private:
  const Goal& goal_;
  RotatingTree& tree_;
  Noise noise_;
  double largest_share_;  ///< Of the peak, for one temporary.
  double first_excess_ = 1;
};

double temperature_at(int stage, int hot_stages, double first) {
  if (stage + 1 == stages) return 0;
  const double cooled = static_cast<double>(std::max(stage - hot_stages, 0)) / (stages - 2 - hot_stages);
  return first * std::pow(last_temperature / first, cooled);
}

}  // namespace

Candidate settle(const Goal& goal, RotatingTree& tree) {
  double excess_bytes = 0;
  if (std::isfinite(goal.bytes)) {
    tree.set_slices(tree.thicknesses());
    cut_to_fit(goal.network, tree, goal.bytes);
    thicken_within(goal.network, tree, goal.bytes);
    excess_bytes = std::max(tree.peak_bytes() - goal.bytes, 0.0);
  }
  return {{tree.pairs(), tree.thicknesses()}, excess_bytes, tree.seconds()};
}

Candidate run(const Goal& goal, const SlicedTree* parent, Allowance allowance, Random random) {
  Meter meter(allowance);
  RotatingTree tree(goal.network, goal.rates, parent != nullptr ? *parent : best_greedy_tree(goal, meter, random));
  std::optional<Squeeze> squeeze;
  if (std::isfinite(goal.bytes)) squeeze.emplace(goal, tree, random);
  if (draw_chance(random, freezing_chance)) tree.freeze_absorptions();

  const double first_temperature = draw_between(random, coldest_start, hottest_start);
  for (int stage = 0; stage < stages; ++stage) {
    if (stage == frozen_stages) tree.thaw();
    const double share = (stage + 1.0) / stages;
    if (squeeze && !meter.has_spent(share)) squeeze->before_stage(stage);
    const double temperature = temperature_at(stage, squeeze ? cutting_stages : 0, first_temperature);
    while (!meter.has_spent(share)) {
      check_interrupt();
      const std::size_t steps = tree.sweep(temperature, random);
      if (steps == 0) tree.thaw();
      meter.count(static_cast<double>(steps));
    }
  }
  return settle(goal, tree);
}

}  // namespace ricci::order
