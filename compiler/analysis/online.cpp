#include "compiler/analysis/online.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compiler/ir/types.hpp"

namespace ricci::ir {
namespace {

Scalar times_rate(Scalar value, double rate) {
  const DType type = value.type;
  return rate == 1 ? std::move(value) : call(Function::multiply, {real_constant(rate, type), std::move(value)});
}

/// A term as a product of two, either of which may be 1.
struct Split {
  Scalar inner{};
  Scalar outer{};  ///< The same in all terms.
  double rate = 0;
};

/// Takes apart the terms of one sum, for one peak.
class Splitter {
 public:
  Splitter(const Kernel& kernel, const Reduce& sum, std::size_t peak)
      : kernel_(kernel), sum_(sum), peak_(peak), reference_(reference_of(result_of(kernel, peak))) {
    for (const Reduce& reduction : kernel.reductions) {
      follows_.push_back(follows_.size() == peak || follows(reduction.body));
    }
  }

  std::optional<Split> split(const Scalar& term) const {
    const Scalar one = constant(1, term.type);
    if (!follows(term)) return Split{term, one};
    if (is_uniform(term)) return Split{one, term};
    const auto* node = std::get_if<Call>(&term.node);
    if (node == nullptr) return std::nullopt;
    switch (node->function) {
      case Function::exp:
      case Function::exp2:
        return split_power(*node);
      case Function::multiply:
      case Function::divide:
        return split_product(*node);
      case Function::fence:
        return split(node->arguments.front());
      case Function::cast:
        return split_rounding(term);
      default:
        return std::nullopt;
    }
  }

 private:
  bool follows(const Scalar& value) const {
    const auto* reduced = std::get_if<Reduced>(&value.node);
    return reduced != nullptr
               ? follows_[reduced->reduction]
               : std::ranges::any_of(arguments_of(value), [&](const Scalar& argument) { return follows(argument); });
  }

  bool is_uniform(const Scalar& value) const {
    const std::vector<AxisId> axes = varying_axes(kernel_, value);
    return std::ranges::find_first_of(axes, sum_.axes) == axes.end();
  }

  const Scalar& compared() const { return kernel_.reductions[peak_].body; }

  /// The c for which a value is c * x + r.
  std::optional<double> slope_of(const Scalar& value) const {
    if (value == compared()) return 1;
    if (is_uniform(value)) return 0;
    const auto* node = std::get_if<Call>(&value.node);
    if (node == nullptr) return std::nullopt;
    const Function function = node->function;
    const std::optional<double> first = slope_of(node->arguments.front());
    if (!first || function == Function::fence) return first;
    if (function == Function::neg) return -*first;
    const std::optional<double> last = node->arguments.size() == 2 ? slope_of(node->arguments.back()) : std::nullopt;
    if (!last) return std::nullopt;
    if (function == Function::add) return *first + *last;
    if (function == Function::subtract) return *first - *last;
    const std::optional<double> left = real_of(node->arguments.front());
    const std::optional<double> right = real_of(node->arguments.back());
    if (function == Function::multiply && (left || right)) return left ? *left * *last : *first * *right;
    return function == Function::divide && right ? std::optional(*first / *right) : std::nullopt;
  }

  std::optional<Split> split_power(const Call& power) const {
    const Scalar& exponent = power.arguments.front();
    const std::optional<double> slope = slope_of(exponent);
    const double sign = kernel_.reductions[peak_].combiner == Function::max ? 1 : -1;
    if (!slope || !std::isfinite(*slope) || *slope * sign <= 0) return std::nullopt;
    return Split{call(power.function, {times_rate(call(Function::subtract, {compared(), reference_}), *slope)}),
                 call(power.function, {replaced(exponent, compared(), reference_)}),
                 *slope * (power.function == Function::exp ? 1 : std::numbers::ln2)};
  }

  std::optional<Split> split_product(const Call& product) const {
    const std::optional<Split> left = split(product.arguments.front());
    const std::optional<Split> right = split(product.arguments.back());
    if (!left || !right || (product.function == Function::divide && right->rate != 0)) return std::nullopt;
    const auto join = [&](const Scalar& a, const Scalar& b) {
      if (b == constant(1, b.type)) return a;
      return a == constant(1, a.type) && product.function == Function::multiply ? b : call(product.function, {a, b});
    };
    return Split{join(left->inner, right->inner), join(left->outer, right->outer), left->rate + right->rate};
  }

  /// A factor that may be rounded on its way to a tensor core may be rounded at any scale.
  std::optional<Split> split_rounding(const Scalar& term) const {
    const Scalar& narrow = arguments_of(term).front();
    const Call* rounding = as_call(narrow, Function::cast);
    if (rounding == nullptr || narrow.type != sum_.numerics.round_factors_to) return std::nullopt;
    std::optional<Split> parts =
        rounding->arguments.front().type == term.type ? split(rounding->arguments.front()) : std::nullopt;
    // In f16, only a factor of at most 1 is sure to stay in range at another scale.
    if (parts && narrow.type == DType::f16 && !is_exponential(parts->inner)) return std::nullopt;
    if (parts) parts->inner = cast(cast(std::move(parts->inner), narrow.type), term.type);
    return parts;
  }

  const Kernel& kernel_;
  const Reduce& sum_;
  std::size_t peak_;
  Scalar reference_;
  std::vector<bool> follows_;  ///< For each reduction, whether it needs the peak.
};

/// A value as another, times or over a literal that makes it a little smaller.
struct Shrunk {
  Scalar value{};
  Call operation{};
  std::size_t place = 0;  ///< Of the value among the arguments.

  Scalar of(Scalar other) const {
    Call applied = operation;
    applied.arguments[place] = std::move(other);
    return fenced({value.type, std::move(applied)});
  }
};

/// It sees through a `select` whose other branch is infinite.
std::optional<Shrunk> as_shrunk(const Scalar& value) {
  constexpr double least_factor = 0x1p-20;
  const auto* node = std::get_if<Call>(&value.node);
  if (node == nullptr) return std::nullopt;
  if (node->function == Function::fence) return as_shrunk(node->arguments.front());
  for (std::size_t place = 0; place < 2; ++place) {
    if (node->function == Function::select && std::isinf(real_of(node->arguments[2 - place]).value_or(0))) {
      std::optional<Shrunk> branch = as_shrunk(node->arguments[1 + place]);
      if (!branch) return std::nullopt;
      Scalar masked = value;
      arguments_of(masked)[1 + place] = std::move(branch->value);
      branch->value = std::move(masked);
      return branch;
    }
    const bool divides = node->function == Function::divide && place == 0;
    if (!divides && node->function != Function::multiply) continue;
    const double literal = real_of(node->arguments[1 - place]).value_or(0);
    const double factor = divides ? 1 / literal : literal;
    if (factor >= least_factor && factor <= 1) return Shrunk{node->arguments[place], *node, place};
  }
  return std::nullopt;
}

/// Such a factor keeps the order of the terms, so it can apply to the peak alone. Its followers take it into their
/// rate.
void move_factors_out(Kernel& kernel, std::size_t peak) {
  while (const std::optional<Shrunk> shrunk = as_shrunk(kernel.reductions[peak].body)) {
    const Scalar term = std::exchange(kernel.reductions[peak].body, shrunk->value);
    for (Reduce& later : std::span(kernel.reductions).subspan(peak + 1)) {
      later.body = replaced(std::move(later.body), term, shrunk->of(shrunk->value));
    }
    replace_total(kernel, result_of(kernel, peak), shrunk->of(result_of(kernel, peak)));
  }
}

const Scalar& unfenced(const Scalar& value) {
  return as_call(value, Function::fence) != nullptr ? arguments_of(value).front() : value;
}

/// What a term is the square of.
const Scalar* root_of(const Scalar& term) {
  const Call* product = as_call(unfenced(term), Function::multiply);
  if (product != nullptr && product->arguments.front() == product->arguments.back()) return &product->arguments.front();
  return as_call(term, Function::abs2) != nullptr ? &arguments_of(term).front() : nullptr;
}

/// Whether a value is a total, times or over a literal.
bool is_multiple(const Scalar& value, const Scalar& total) {
  const auto* node = std::get_if<Call>(&unfenced(value).node);
  if (node == nullptr || (node->function != Function::multiply && node->function != Function::divide)) return false;
  const bool is_first = node->arguments.front() == total && real_of(node->arguments.back());
  return is_first ||
         (node->function == Function::multiply && node->arguments.back() == total && real_of(node->arguments.front()));
}

bool can_follow(const Reduce& sum, const Reduce& peak) {
  return sum.combiner == Function::add && (peak.combiner == Function::max || peak.combiner == Function::min) &&
         (sum.body.type == DType::f32 || sum.body.type == DType::f64) && peak.body.type == sum.body.type &&
         std::ranges::is_permutation(sum.axes, peak.axes);
}

}  // namespace

std::map<std::size_t, Follower> follow_peaks(Kernel& kernel) {
  std::map<std::size_t, Follower> followers;
  for (std::size_t peak = 0; peak < kernel.reductions.size(); ++peak) {
    const auto may_follow = [&](const Reduce& sum) { return can_follow(sum, kernel.reductions[peak]); };
    if (std::ranges::any_of(kernel.reductions, may_follow)) move_factors_out(kernel, peak);
  }
  for (std::size_t index = 0; index < kernel.reductions.size(); ++index) {
    Reduce& sum = kernel.reductions[index];
    for (std::size_t peak = 0; peak < index && !followers.contains(index); ++peak) {
      if (!can_follow(sum, kernel.reductions[peak])) continue;
      std::optional<Split> parts = Splitter(kernel, sum, peak).split(sum.body);
      if (!parts || parts->rate == 0) continue;
      sum.body = std::move(parts->inner);
      scale_readers(kernel, index, parts->outer);
      followers[index] = {peak, parts->rate};
    }
  }
  return followers;
}

std::optional<Spread> as_spread(const Kernel& kernel, std::size_t reduction) {
  const Reduce& squares = kernel.reductions[reduction];
  const Scalar* root = squares.combiner == Function::add ? root_of(squares.body) : nullptr;
  const Call* difference = root != nullptr ? as_call(*root, Function::subtract) : nullptr;
  if (difference == nullptr || class_of(root->type) != TypeClass::floating) return std::nullopt;
  for (std::size_t index = 0; index < reduction; ++index) {
    const Reduce& sum = kernel.reductions[index];
    if (sum.combiner != Function::add || !std::ranges::is_permutation(sum.axes, squares.axes)) continue;
    for (std::size_t place = 0; place < 2; ++place) {
      const Scalar& centre = difference->arguments[1 - place];
      if (difference->arguments[place] == sum.body && is_multiple(centre, result_of(kernel, index))) {
        return Spread{index, centre};
      }
    }
  }
  return std::nullopt;
}

bool is_exponential(const Scalar& term) {
  return as_call(term, Function::exp) != nullptr || as_call(term, Function::exp2) != nullptr;
}

Scalar reference_of(Scalar peak) {
  const DType type = peak.type;
  const double largest = type == DType::f32 ? FLT_MAX : DBL_MAX;
  return call(Function::min,
              {call(Function::max, {std::move(peak), real_constant(-largest, type)}), real_constant(largest, type)});
}

Scalar repair_of(const Follower& follower, Scalar old_peak, Scalar new_peak) {
  Scalar change = call(Function::subtract, {reference_of(std::move(old_peak)), reference_of(std::move(new_peak))});
  return call(Function::exp, {times_rate(std::move(change), follower.rate)});
}

void scale_readers(Kernel& kernel, std::size_t reduction, const Scalar& factor) {
  const Scalar total = result_of(kernel, reduction);
  replace_total(kernel, total, fenced(call(Function::multiply, {total, factor})));
}

std::size_t add_compared(Kernel& kernel, std::size_t peak) {
  kernel.reductions.push_back({.body = kernel.reductions[peak].body});
  return kernel.reductions.size() - 1;
}

Scalar reading_compared(const Kernel& kernel, Scalar term, std::size_t compared) {
  return replaced(std::move(term), kernel.reductions[compared].body, result_of(kernel, compared));
}

}  // namespace ricci::ir
