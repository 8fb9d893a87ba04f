#include "compiler/analysis/weighted_sum.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

namespace ricci::ir {
namespace {

constexpr double most_weight = 0x1p10;

Weights scaled(Weights weights, double factor) {
  for (double& weight : std::views::values(weights)) weight *= factor;
  return weights;
}

/// Collects the sums of multiples that anything but a further such sum reads.
class WeightFinder {
 public:
  explicit WeightFinder(std::span<const std::size_t> reductions) : reductions_(reductions) {}

  std::set<Weights> read;

  void note(const Scalar& value) {
    const Weights weights = weights_in(value);
    if (weights.empty()) return;
    const auto first = weights.find(reductions_.front());
    read.insert(first == weights.end() || first->second == 0 ? Weights() : scaled(weights, 1 / first->second));
  }

 private:
  Weights weights_in(const Scalar& value) {
    if (const auto* reduced = std::get_if<Reduced>(&value.node)) {
      return std::ranges::count(reductions_, reduced->reduction) > 0 ? Weights{{reduced->reduction, 1}} : Weights();
    }
    const std::span<const Scalar> arguments = arguments_of(value);
    const auto is = [&](Function function) { return as_call(value, function) != nullptr; };
    const auto literal = [&](std::size_t place) {
      const double number = real_of(arguments[place]).value_or(0);
      return std::isfinite(number) ? number : 0;
    };
    if (is(Function::fence)) return weights_in(arguments[0]);
    if (is(Function::neg)) return scaled(weights_in(arguments[0]), -1);
    if (is(Function::multiply) && literal(0) != 0) return scaled(weights_in(arguments[1]), literal(0));
    if (is(Function::multiply) && literal(1) != 0) return scaled(weights_in(arguments[0]), literal(1));
    if (is(Function::divide) && literal(1) != 0) return scaled(weights_in(arguments[0]), 1 / literal(1));
    if (is(Function::add) || is(Function::subtract)) {
      Weights sum = weights_in(arguments[0]);
      for (const auto& [reduction, weight] : weights_in(arguments[1])) {
        sum[reduction] += is(Function::add) ? weight : -weight;
      }
      return sum;
    }
    for (const Scalar& argument : arguments) note(argument);
    return {};
  }

  std::span<const std::size_t> reductions_;
};

}  // namespace

std::optional<Weights> common_weights(std::span<const Scalar> values, std::span<const std::size_t> reductions) {
  WeightFinder finder(reductions);
  for (const Scalar& value : values) finder.note(value);
  if (finder.read.size() != 1) return std::nullopt;
  const Weights& weights = *finder.read.begin();
  const auto is_modest = [](double weight) {
    return std::abs(weight) <= most_weight && std::abs(weight) >= 1 / most_weight;
  };
  const bool is_whole =
      weights.size() == reductions.size() && std::ranges::all_of(std::views::values(weights), is_modest);
  return is_whole ? std::optional(weights) : std::nullopt;
}

}  // namespace ricci::ir
