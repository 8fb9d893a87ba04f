#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "cli/bench/suite.hpp"

namespace ricci::cli {

/// One product of two factors. Factor 0 is the number 1; then come the operands, and then the result of each step.
struct Step {
  std::size_t left = 0;
  std::size_t right = 0;
  Term kept;
  Term summed;
};

/// A greedy order of steps whose last result has the axes of the output.
std::vector<Step> order_steps(const Contraction& contraction);

/// The number of multiply-adds in those steps.
double count_work(const Contraction& contraction);

/// The fewest multiply-adds of any order that takes two factors at a time. Nothing for more than 12 operands.
std::optional<double> count_least_work(const Contraction& contraction);

/// The number of positions that these labels have together, which may be past any integer.
double volume(const Term& term, const Contraction& contraction);

}  // namespace ricci::cli
