// One run of the annealing: it heats a tree, and cools it again.
#pragma once

#include <cmath>
#include <utility>

#include "compiler/order/meter.hpp"
#include "compiler/order/rotating_tree.hpp"

namespace ricci::order {

struct Goal {
  const Network& network;
  const compiler::Rates& rates;
  double bytes = HUGE_VAL;  ///< The most for the peak.
};

struct Candidate {
  SlicedTree tree{};
  double excess_bytes = HUGE_VAL;
  double seconds = HUGE_VAL;

  /// The less, the better.
  std::pair<double, double> rank() const { return {excess_bytes, seconds}; }
};

/// The tree with as few slices as the goal allows, and no other change.
Candidate settle(const Goal& goal, RotatingTree& tree);

/// Starts from `parent`, or from a new greedy tree if that is null. How hot a start is best differs among networks, so
/// each run draws that, and its other settings, for itself.
Candidate run(const Goal& goal, const SlicedTree* parent, Allowance allowance, Random random);

}  // namespace ricci::order
