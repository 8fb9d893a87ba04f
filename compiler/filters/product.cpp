// A filter in or after a large matrix product is better as a mask, which keeps that product whole: the tensor cores can
// take it, and a relay skips the tiles that the mask rules out.
#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "compiler/analysis/masks.hpp"
#include "compiler/filters/rewriter.hpp"
#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::filters {
namespace {

using ir::call;
using ir::Function;
using ir::Scalar;

/// Each factor of a matrix product has at least this many lines that the other lacks.
constexpr double least_lines = 8;

/// The shares of the terms from which a mask beats a window: where tiles can be skipped, and elsewhere.
constexpr double least_skipping_share = 1.0 / 64;
constexpr double least_share = 1.0 / 6;

/// Of the elementwise definitions between a product and a filter.
constexpr int most_depth = 6;

const Scalar& without_divisors(const Scalar& term) {
  return as_call(term, Function::divide) != nullptr ? without_divisors(arguments_of(term).front()) : term;
}

bool is_large_product(const ir::Definition& definition, const compiler::CostModel& costs) {
  const std::vector<ir::AxisId> reduced = reduced_axes(definition);
  const double terms = positions(definition.axes, reduced) * positions(definition.axes, output_axes(definition));
  if (definition.reduction != ir::Reduction::sum || reduced.empty() || terms < costs.least_rounded_terms) return false;
  std::vector<ir::AxisSet> factors;
  for (const Scalar& factor : factors_of(without_divisors(term_of(definition.body)))) {
    const ir::AxisSet axes = ir::set_of(varying_axes(definition, factor));
    if (ir::meet(axes, ir::set_of(reduced))) factors.push_back(ir::apart_from(axes, ir::set_of(reduced)));
  }
  const auto has_lines = [&](const ir::AxisSet& own, const ir::AxisSet& other) {
    const ir::AxisSet lines = ir::apart_from(own, other);
    return positions(definition.axes, std::vector(lines.begin(), lines.end())) >= least_lines;
  };
  return factors.size() == 2 && has_lines(factors[0], factors[1]) && has_lines(factors[1], factors[0]);
}

/// A large product that a value reads through elementwise work, and that varies along all of `axes`.
const ir::Definition* product_behind(const Rewriter& rewriter, ir::Definition reader, const Scalar& value,
                                     const ir::AxisSet& axes, int depth = most_depth) {
  const ir::Definition* found = nullptr;
  for_each_node(value, [&](const Scalar& leaf) {
    const ir::Definition* source = found == nullptr ? rewriter.source_of(reader, leaf) : nullptr;
    if (source == nullptr || !std::ranges::includes(varying_axes(reader, leaf), axes)) return;
    if (source->rank < source->axes.size()) {
      if (filter_of(source->body) == nullptr && is_large_product(*source, rewriter.costs())) found = source;
    } else if (depth > 0 && can_repeat(source->body)) {
      const Scalar body = inline_body(reader, *source, reader.loads[*load_of(leaf)].subscripts);
      found = product_behind(rewriter, reader, body, axes, depth - 1);
    }
  });
  return found;
}

/// The share of some random terms that pass. A test on data is taken to hold only if `trusts_data`.
double share_passing(const Filtered& filtered, bool trusts_data) {
  constexpr int samples = 4096;
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): a plan is the same in every process.
  std::vector<std::int64_t> point(filtered.definition.axes.size());
  int passing = 0;
  for (int sample = 0; sample < samples; ++sample) {
    for (ir::AxisId axis = 0; axis < point.size(); ++axis) {
      point[axis] = static_cast<std::int64_t>(random()) % filtered.extent(axis).value;
    }
    const auto holds = [&](const Test& test) { return outcome_of(test.holds, point, trusts_data); };
    passing += std::ranges::all_of(filtered.tests, holds) ? 1 : 0;
  }
  return passing / double{samples};
}

/// Moves a filter into the factors of a sum's term. Those that fail it must have no effect even if they are not finite.
class Masker {
 public:
  Masker(Rewriter& rewriter, Filtered& filtered)
      : rewriter_(rewriter),
        filtered_(filtered),
        condition_(conjunction(filtered.tests)),
        reduced_(reduced_axes(filtered.definition)) {}

  Scalar total() {
    const DType type = filtered_.term.type;
    const Scalar term = masked(filtered_.term, most_depth);
    Scalar sum = rewriter_.store(filtered_, {output_axes(filtered_.definition), reduced_, term});
    for (const Scalar& factor : cleared_) {
      sum = call(Function::select, {meets_non_finite(factor), ir::real_constant(NAN, type), std::move(sum)});
    }
    // With no terms, a factor that is the same in all of them may be anything.
    return call(Function::select, {any_passing(filtered_.tests), std::move(sum), ir::constant(0, type)});
  }

 private:
  bool is_uniform(const Scalar& value) const { return !filtered_.reduces_any(filtered_.axes_of(value)); }

  Scalar under_condition(const Scalar& value, double otherwise) const {
    return call(Function::select, {condition_, value, ir::real_constant(otherwise, value.type)});
  }

  /// An exponent with the mask on the term from which it takes a peak, as that peak's own term has it.
  std::optional<Scalar> lowered(Scalar exponent) const {
    const std::span<Scalar> arguments = arguments_of(exponent);
    if (as_call(exponent, Function::subtract) != nullptr && is_uniform(arguments.back())) {
      arguments.front() = under_condition(arguments.front(), -HUGE_VAL);
      return exponent;
    }
    const bool multiplies = as_call(exponent, Function::multiply) != nullptr;
    if (!multiplies && as_call(exponent, Function::divide) == nullptr) return std::nullopt;
    const std::size_t place = multiplies && real_of(arguments.front()) ? 1 : 0;
    const double literal = real_of(arguments[1 - place]).value_or(0);
    std::optional<Scalar> inner = literal > 0 && std::isfinite(literal) ? lowered(arguments[place]) : std::nullopt;
    if (!inner) return std::nullopt;
    arguments[place] = std::move(*inner);
    return exponent;
  }

  /// A factor that lacks an axis of the condition cannot be masked, so it loses its elements that are not finite.
  Scalar masked(Scalar value, int depth) {
    if (is_uniform(value)) return value;
    const std::span<Scalar> arguments = arguments_of(value);
    const auto is = [&](Function function) { return as_call(value, function) != nullptr; };
    const ir::AxisSet axes = filtered_.axes_of(value);
    const ir::AxisSet tested = filtered_.axes_of(condition_);
    if (is(Function::multiply) || is(Function::fence) || (is(Function::divide) && is_uniform(arguments.back()))) {
      for (Scalar& argument : arguments) argument = masked(std::move(argument), depth);
      return value;
    }
    if (!std::ranges::includes(axes, tested)) {
      cleared_.push_back(value);
      return call(Function::select, {call(Function::isfinite, {value}), value, ir::constant(0, value.type)});
    }
    if (std::optional<Scalar> exponent =
            is(Function::exp) || is(Function::exp2) ? lowered(arguments.front()) : std::nullopt) {
      arguments.front() = std::move(*exponent);
      return value;
    }
    ir::Definition& definition = filtered_.definition;
    const ir::Definition* source = rewriter_.source_of(definition, value);
    if (depth > 0 && source != nullptr && source->rank == source->axes.size() && source->body.type == value.type &&
        can_repeat(source->body) && !can_fault(source->body)) {
      return masked(inline_body(definition, *source, definition.loads[*load_of(value)].subscripts), depth - 1);
    }
    return under_condition(value, 0);
  }

  Scalar reduced(const Scalar& body, ir::Reduction reduction) {
    const ir::AxisSet kept = ir::apart_from(filtered_.axes_of(body), ir::set_of(reduced_));
    return rewriter_.store(filtered_, {{kept.begin(), kept.end()}, reduced_, body}, reduction);
  }

  Scalar any_passing(const std::vector<Test>& tests, Scalar term = ir::constant(1, DType::boolean)) {
    return reduced(filtered_by(tests, std::move(term)), ir::Reduction::sum);
  }

  /// The first such element settles it where the tests only say where the terms end. Otherwise a search starts there,
  /// and so usually has no terms.
  Scalar meets_non_finite(const Scalar& factor) {
    const Scalar is_finite = call(Function::isfinite, {factor});
    const Scalar position = ir::position_of(reduced_.front());
    const Scalar length = rewriter_.value_of(filtered_, filtered_.extent(reduced_.front()));
    const Scalar first = reduced(call(Function::select, {is_finite, length, position}), ir::Reduction::min);
    const std::vector<Bound> bounds = bounds_on(filtered_.definition, filtered_.tests, reduced_.front());
    if (reduced_.size() == 1 && other_tests(filtered_.tests, bounds).empty() &&
        std::ranges::all_of(bounds, &Bound::is_upper)) {
      return call(Function::less_equal, {first, tightest(bounds, true, plus(length, ir::constant(-1, DType::i64)))});
    }
    const Scalar condition = ir::both(condition_, call(Function::less_equal, {first, position}));
    return any_passing(tests_in(filtered_.definition, condition), call(Function::logical_not, {is_finite}));
  }

  Rewriter& rewriter_;
  Filtered& filtered_;
  Scalar condition_;
  std::vector<ir::AxisId> reduced_;
  std::vector<Scalar> cleared_;
};

bool keep_product(Rewriter& rewriter, Filtered filtered, bool is_last_resort) {
  const ir::Definition& definition = filtered.definition;
  const ir::AxisSet tested = filtered.axes_of(conjunction(filtered.tests));
  if (ir::class_of(filtered.term.type) != ir::TypeClass::floating || can_fault(definition.body) ||
      !filtered.reduces_any(tested)) {
    return false;
  }
  const ir::Definition* product = product_behind(rewriter, definition, filtered.term, tested);
  const auto is_tested_whole = [&](const Scalar& factor) {
    return std::ranges::includes(filtered.axes_of(factor), tested);
  };
  const bool multiplies = is_large_product(definition, rewriter.costs()) &&
                          std::ranges::any_of(factors_of(without_divisors(filtered.term)), is_tested_whole);
  if (product == nullptr && !multiplies) return false;
  const bool can_skip = product != nullptr && product->numerics.round_factors_to && rewriter.costs().fused_seconds;
  const bool is_whole_anyhow = is_last_resort && product != nullptr;
  if (!is_whole_anyhow && share_passing(filtered, is_last_resort) < (can_skip ? least_skipping_share : least_share)) {
    return false;
  }
  if (definition.reduction != ir::Reduction::sum) return lower_to_mask(rewriter, std::move(filtered));
  rewriter.finish(filtered, {}, Masker(rewriter, filtered).total());
  return true;
}

}  // namespace

bool keep_product_if_dense(Rewriter& rewriter, Filtered filtered) {
  return keep_product(rewriter, std::move(filtered), false);
}

bool keep_product(Rewriter& rewriter, Filtered filtered) { return keep_product(rewriter, std::move(filtered), true); }

}  // namespace ricci::filters
