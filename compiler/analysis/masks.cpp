#include "compiler/analysis/masks.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::ir {
namespace {

Scalar truth(bool holds) { return constant(holds ? 1 : 0, DType::boolean); }

Scalar negated(const Scalar& condition) {
  if (const Call* negation = as_call(condition, Function::logical_not)) return negation->arguments.front();
  return std::holds_alternative<Constant>(condition.node) ? truth(condition == truth(false))
                                                          : call(Function::logical_not, {condition});
}

bool is_zero(const Scalar& value) { return real_of(value) == 0 || value == constant(0, value.type); }
bool is_infinite(const Scalar& value) { return std::isinf(real_of(value).value_or(0)); }

std::optional<Scalar> absorbed_by_one(Function function, const Scalar& argument, DType type) {
  const std::optional<double> number = real_of(argument);
  switch (function) {
    case Function::cast:
    case Function::fence:
      if (is_zero(argument) || argument == truth(true)) return constant(is_zero(argument) ? 0 : 1, type);
      if (!is_infinite(argument) || class_of(type) != TypeClass::floating) return std::nullopt;
      return real_constant(number.value(), type);
    case Function::neg:
      return number ? std::optional(real_constant(-*number, type)) : std::nullopt;
    case Function::relu:
    case Function::exp:
    case Function::exp2:
    case Function::sigmoid:
      return number == -HUGE_VAL ? std::optional(constant(0, type)) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<Scalar> absorbed_by_two(Function function, const Scalar& first, const Scalar& last) {
  const double a = real_of(first).value_or(NAN);
  const double b = real_of(last).value_or(NAN);
  const auto if_infinite = [&](double value) {
    return std::isinf(value) ? std::optional(real_constant(value, first.type)) : std::nullopt;
  };
  switch (function) {
    case Function::multiply:
      return is_zero(first) || is_zero(last) ? constant(0, first.type) : if_infinite(a * b);
    case Function::divide:
      return is_zero(first) ? first : if_infinite(a / b);
    case Function::add:
    case Function::subtract:
      if (std::isinf(a) || (is_zero(first) && is_zero(last))) return first;
      return if_infinite(function == Function::add ? b : -b);
    default:
      return std::nullopt;
  }
}

/// The constant that a call gives whatever its other arguments are, if they are finite.
std::optional<Scalar> absorbed(const Call& node, DType type) {
  return node.arguments.size() == 1 ? absorbed_by_one(node.function, node.arguments.front(), type)
                                    : absorbed_by_two(node.function, node.arguments.front(), node.arguments.back());
}

/// The value where a condition holds. With `absorbs`, zeros and infinities also take in what they meet.
Scalar assuming(Scalar value, const Scalar& condition, bool absorbs) {
  if (value == condition) return truth(true);
  if (value.type == DType::boolean && value == negated(condition)) return truth(false);
  for (Scalar& argument : arguments_of(value)) argument = assuming(std::move(argument), condition, absorbs);
  const auto* node = std::get_if<Call>(&value.node);
  if (node == nullptr) return value;
  if (node->function == Function::select) {
    const std::vector<Scalar>& arguments = node->arguments;
    if (arguments[0] == truth(true) || (absorbs && arguments[1] == arguments[2])) return arguments[1];
    if (arguments[0] == truth(false)) return arguments[2];
  }
  return absorbs ? absorbed(*node, value.type).value_or(value) : value;
}

void find_conditions(const Scalar& value, std::vector<Scalar>& conditions) {
  if (value.type != DType::boolean || reads_reduction(value)) {
    for (const Scalar& argument : arguments_of(value)) find_conditions(argument, conditions);
  } else if (std::ranges::count(conditions, value) == 0) {
    conditions.push_back(value);
  }
}

/// Bounds on an i64 or a bool within a tile.
struct Interval {
  Scalar least{};
  Scalar most{};
};

Scalar joined(Function connective, const Scalar& a, const Scalar& b) {
  const Scalar neutral = truth(connective == Function::multiply);
  if (a == neutral || b == negated(neutral)) return b;
  return b == neutral || a == negated(neutral) ? a : call(connective, {a, b});
}

class Bounder {
 public:
  Bounder(const Kernel& kernel, std::span<const std::int64_t> tile) : kernel_(kernel), tile_(tile) {}

  /// Whether no arithmetic on data has wrapped within the tile, which would make the bounds wrong.
  Scalar is_sound = truth(true);

  Interval of_bool(const Scalar& value) {
    if (is_uniform(value)) return {value, value};
    const auto* node = std::get_if<Call>(&value.node);
    Interval unknown = {truth(false), truth(true)};
    if (node == nullptr) return unknown;
    if (working_type(*node) == DType::i64) return of_comparison(*node).value_or(unknown);
    if (node->function == Function::logical_not) return opposite(of_bool(node->arguments.front()));
    if (node->function != Function::add && node->function != Function::multiply) return unknown;
    return pointwise(node->function, of_bool(node->arguments.front()), of_bool(node->arguments.back()));
  }

 private:
  bool is_uniform(const Scalar& value) const {
    return std::ranges::all_of(varying_axes(kernel_, value), [&](AxisId axis) { return tile_[axis] == 1; });
  }

  static Interval opposite(const Interval& test) { return {negated(test.most), negated(test.least)}; }

  static Interval pointwise(Function connective, const Interval& a, const Interval& b) {
    return {joined(connective, a.least, b.least), joined(connective, a.most, b.most)};
  }

  static Interval below(const Interval& a, const Interval& b) {
    return {call(Function::less, {a.most, b.least}), call(Function::less, {a.least, b.most})};
  }

  std::optional<Interval> of_comparison(const Call& node) {
    const std::optional<Interval> a = of_integer(node.arguments.front());
    const std::optional<Interval> b = of_integer(node.arguments.back());
    if (!a || !b) return std::nullopt;
    Interval differ = pointwise(Function::add, below(*a, *b), below(*b, *a));
    // clang-format off
    switch (node.function) {
      case Function::less: return below(*a, *b);
      case Function::greater: return below(*b, *a);
      case Function::less_equal: return opposite(below(*b, *a));
      case Function::greater_equal: return opposite(below(*a, *b));
      case Function::not_equal: return differ;
      case Function::equal: return opposite(differ);
      default: return std::nullopt;
    }
    // clang-format on
  }

  Interval of_position(const Subscript& subscript) const {
    Subscript least{.constant = subscript.constant};
    std::int64_t width = 0;
    for (const Subscript::Term& term : subscript.terms) {
      if (tile_[term.axis] < kernel_.axes[term.axis].value) least.terms.push_back(term);
      const std::int64_t reach = term.coefficient * (tile_[term.axis] - 1);
      least.constant += std::min<std::int64_t>(reach, 0);
      width += std::abs(reach);
    }
    return {{DType::i64, Position{least}}, {DType::i64, Position{{least.terms, least.constant + width}}}};
  }

  std::optional<Interval> of_integer(const Scalar& value) {
    if (is_uniform(value)) return Interval{value, value};
    if (const auto* position = std::get_if<Position>(&value.node)) return of_position(position->subscript);
    const auto* node = std::get_if<Call>(&value.node);
    if (node == nullptr || working_type(*node) != DType::i64) return std::nullopt;
    const std::optional<Interval> a = of_integer(node->arguments.front());
    const std::optional<Interval> b = node->arguments.size() == 2 ? of_integer(node->arguments.back()) : a;
    std::optional<Interval> bounds = a && b ? of_arithmetic(*node, *a, *b) : std::nullopt;
    if (bounds) {
      is_sound = joined(Function::multiply, is_sound, negated(call(Function::less, {bounds->most, bounds->least})));
    }
    return bounds;
  }

  static std::optional<Interval> of_arithmetic(const Call& node, const Interval& a, const Interval& b) {
    const auto rising = [&](const Interval& other) {
      return Interval{call(node.function, {a.least, other.least}), call(node.function, {a.most, other.most})};
    };
    // A small factor cannot wrap a tile's values all the way round.
    const auto is_small = [](const Scalar& factor) {
      const auto* number = std::get_if<Constant>(&factor.node);
      return number != nullptr && std::get<std::int64_t>(number->value) > 0 &&
             std::get<std::int64_t>(number->value) <= INT16_MAX;
    };
    const Scalar zero = constant(0, DType::i64);
    Interval flipped = {call(Function::subtract, {zero, a.most}), call(Function::subtract, {zero, a.least})};
    switch (node.function) {
      case Function::add:
      case Function::min:
      case Function::max:
        return rising(b);
      case Function::subtract:
        return rising({b.most, b.least});
      case Function::multiply:
      case Function::floor_divide:
        if (node.function == Function::multiply && is_small(a.least) && a.least == a.most) return rising(b);
        return is_small(b.least) && b.least == b.most ? std::optional(rising(b)) : std::nullopt;
      case Function::neg:
        return flipped;
      case Function::abs:
        return Interval{call(Function::max, {zero, call(Function::max, {a.least, flipped.least})}),
                        call(Function::max, {a.most, flipped.most})};
      default:
        return std::nullopt;
    }
  }

  const Kernel& kernel_;
  std::span<const std::int64_t> tile_;
};

double truth_of(bool holds) { return holds ? 1 : 0; }

/// In floating point, which is exact for the positions of a tensor and cannot overflow. NaN stands for what is unknown.
double estimate(const Scalar& value, std::span<const std::int64_t> point) {
  if (const auto* number = std::get_if<Constant>(&value.node)) {
    const auto* integer = std::get_if<std::int64_t>(&number->value);
    return integer != nullptr ? static_cast<double>(*integer) : NAN;
  }
  if (const auto* position = std::get_if<Position>(&value.node)) {
    std::int64_t sum = position->subscript.constant;
    for (const auto& [axis, coefficient] : position->subscript.terms) sum += coefficient * point[axis];
    return static_cast<double>(sum);
  }
  const auto* node = std::get_if<Call>(&value.node);
  if (node == nullptr) return NAN;
  const double a = estimate(node->arguments.front(), point);
  const double b = node->arguments.size() == 2 ? estimate(node->arguments.back(), point) : a;
  if (std::isnan(a + b)) return NAN;
  // clang-format off
  switch (node->function) {
    case Function::add: return a + b;
    case Function::subtract: return a - b;
    case Function::multiply: return a * b;
    case Function::floor_divide: return std::floor(a / b);
    case Function::min: return std::min(a, b);
    case Function::max: return std::max(a, b);
    case Function::modulo: return a - b * std::floor(a / b);
    case Function::neg: return -a;
    case Function::abs: return std::abs(a);
    case Function::less: return truth_of(a < b);
    case Function::less_equal: return truth_of(a <= b);
    case Function::greater: return truth_of(a > b);
    case Function::greater_equal: return truth_of(a >= b);
    case Function::equal: return truth_of(a == b);
    case Function::not_equal: return truth_of(a != b);
    case Function::logical_not: return truth_of(a == 0);
    default: return NAN;
  }
  // clang-format on
}

}  // namespace

std::vector<Scalar> find_masks(const Kernel& kernel, std::span<const Term> terms, std::span<const AxisId> reduced) {
  std::vector<Scalar> conditions;
  for (const Term& term : terms) find_conditions(term.value, conditions);
  std::vector<Scalar> masks;
  for (const Scalar& condition : conditions) {
    const std::vector<AxisId> axes = varying_axes(kernel, condition);
    if (std::ranges::find_first_of(axes, reduced) == axes.end()) continue;
    for (const Scalar& mask : {condition, negated(condition)}) {
      const auto vanishes = [&](const Term& term) {
        const Scalar value = assuming(term.value, negated(mask), true);
        return term.combiner == Function::add ? is_zero(value) : value == identity(term.combiner, value.type);
      };
      if (std::ranges::all_of(terms, vanishes)) masks.push_back(mask);
    }
  }
  const auto reports = [](const Term& term) { return can_fault(term.value); };
  return std::ranges::any_of(terms, reports) ? std::vector<Scalar>() : masks;
}

Scalar unmasked(Scalar value, std::span<const Scalar> masks) {
  for (const Scalar& mask : masks) value = assuming(std::move(value), mask, false);
  return value;
}

TileTests test_tiles(const Kernel& kernel, std::span<const Scalar> masks, std::span<const std::int64_t> tile) {
  Bounder bounder(kernel, tile);
  TileTests tests = {truth(true), truth(true)};
  for (const Scalar& mask : masks) {
    const Interval bounds = bounder.of_bool(mask);
    tests = {joined(Function::multiply, tests.any, bounds.most), joined(Function::multiply, tests.all, bounds.least)};
  }
  return {joined(Function::add, negated(bounder.is_sound), tests.any),
          joined(Function::multiply, bounder.is_sound, tests.all)};
}

bool outcome_of(const Scalar& test, std::span<const std::int64_t> point, bool otherwise) {
  const double value = estimate(test, point);
  return std::isnan(value) ? otherwise : value != 0;
}

}  // namespace ricci::ir
