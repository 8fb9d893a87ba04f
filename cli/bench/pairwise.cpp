#include "cli/bench/pairwise.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>

namespace ricci::cli {
namespace {

/// The labels of each factor that no step has used yet.
using Factors = std::map<std::size_t, Term>;

bool holds(const Term& term, std::size_t label) { return std::ranges::find(term, label) != term.end(); }

/// The labels of `right` come last and keep their order, so that loops follow its layout.
Step make_step(std::size_t left, std::size_t right, const Factors& factors, const Term& output) {
  Step step{left, right, {}, {}};
  const auto place = [&](std::size_t label) {
    const bool needed = holds(output, label) || std::ranges::any_of(factors, [&](const auto& other) {
                          return other.first != left && other.first != right && holds(other.second, label);
                        });
    Term& term = needed ? step.kept : step.summed;
    std::erase(term, label);
    term.push_back(label);
  };
  if (left != 0) std::ranges::for_each(factors.at(left), place);
  std::ranges::for_each(factors.at(right), place);
  return step;
}

/// The step that shrinks the factors most.
Step best_step(const Factors& factors, const Contraction& contraction) {
  Step best;
  double least_growth = std::numeric_limits<double>::infinity();
  for (const auto& [left, left_term] : factors) {
    for (const auto& [right, right_term] : factors) {
      const double left_volume = volume(left_term, contraction);
      const double right_volume = volume(right_term, contraction);
      if (left == right || left_volume > right_volume) continue;
      Step step = make_step(left, right, factors, contraction.output);
      const double growth = volume(step.kept, contraction) - left_volume - right_volume;
      if (growth >= least_growth) continue;
      least_growth = growth;
      best = std::move(step);
    }
  }
  return best;
}

/// A set of operands, one bit for each.
using Group = unsigned;

/// For each label, the operands that have it.
std::vector<Group> holders_of(const Contraction& contraction) {
  std::vector<Group> holders(contraction.extents.size());
  for (std::size_t operand = 0; operand < contraction.inputs.size(); ++operand) {
    for (const std::size_t label : contraction.inputs[operand]) holders[label] |= 1U << operand;
  }
  return holders;
}

/// The multiply-adds in the product of two groups, each of which is an operand or has been contracted.
double count_step(Group left, Group right, const std::vector<Group>& holders, const Contraction& contraction) {
  double work = 1;
  for (std::size_t label = 0; label < holders.size(); ++label) {
    const auto remains_in = [&](Group group) {
      return (holders[label] & group) != 0 &&
             (std::has_single_bit(group) || (holders[label] & ~group) != 0 || holds(contraction.output, label));
    };
    if (remains_in(left) || remains_in(right)) work *= static_cast<double>(contraction.extents[label]);
  }
  return work;
}

}  // namespace

std::vector<Step> order_steps(const Contraction& contraction) {
  const std::size_t operands = contraction.inputs.size();
  Factors factors;
  for (std::size_t i = 0; i < operands; ++i) factors[i + 1] = contraction.inputs[i];

  std::vector<Step> steps;
  const auto take = [&](const Step& step) {
    factors.erase(step.left);
    factors.erase(step.right);
    steps.push_back(step);
    factors[operands + steps.size()] = step.kept;
  };
  for (std::size_t operand = 1; operand <= operands; ++operand) {
    const Step private_sum = make_step(0, operand, factors, contraction.output);
    if (!private_sum.summed.empty()) take(private_sum);
  }
  while (factors.size() > 1) take(best_step(factors, contraction));
  take({0, factors.begin()->first, contraction.output, {}});
  return steps;
}

double count_work(const Contraction& contraction) {
  double work = 0;
  for (const Step& step : order_steps(contraction)) {
    work += volume(step.kept, contraction) * volume(step.summed, contraction);
  }
  return work;
}

std::optional<double> count_least_work(const Contraction& contraction) {
  constexpr std::size_t most_operands = 12;
  if (contraction.inputs.size() > most_operands) return {};
  const std::vector<Group> holders = holders_of(contraction);
  std::vector<double> least(std::size_t{1} << contraction.inputs.size());
  for (Group group = 1; group < least.size(); ++group) {
    if (std::has_single_bit(group)) continue;
    least[group] = std::numeric_limits<double>::infinity();
    for (Group left = (group - 1) & group; left > (group ^ left); left = (left - 1) & group) {
      const Group right = group ^ left;
      least[group] = std::min(least[group], least[left] + least[right] + count_step(left, right, holders, contraction));
    }
  }
  return least.back();
}

double volume(const Term& term, const Contraction& contraction) {
  double product = 1;
  for (const std::size_t label : term) product *= static_cast<double>(contraction.extents[label]);
  return product;
}

}  // namespace ricci::cli
