#include "compiler/frontend/statements/integers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "compiler/frontend/statements/numbers.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/ir/rewrite.hpp"

namespace ricci::statements {
namespace {

using ir::Function;
using ir::Scalar;

/// Short of 2^63 by more than any rounding error of a bound.
constexpr double surely_fitting = 0x1.ffp62;

/// Bounds stop here, so that their products are finite.
constexpr double vast = 0x1p500;

constexpr Interval any_i64{-0x1p63, 0x1p63};

double longest(const ir::Axis& axis) {
  return static_cast<double>(axis.extent.is_static() ? axis.extent.value : ir::max_elements);
}

std::optional<ir::TensorId> twin_of(const Scalar& node, const Scope& scope) {
  const auto* loaded = std::get_if<ir::Loaded>(&node.node);
  if (loaded == nullptr) return {};
  const auto found = scope.context().twins.find(scope.definition().loads[loaded->load].tensor);
  return found == scope.context().twins.end() ? std::nullopt : std::optional(found->second);
}

/// That of the tensor which a node loads, if it is a load.
std::optional<ir::Role> role_of(const Scalar& node, const Scope& scope) {
  const auto* loaded = std::get_if<ir::Loaded>(&node.node);
  if (loaded == nullptr) return {};
  return scope.context().program.tensors[scope.definition().loads[loaded->load].tensor].role;
}

/// The arguments of a call that works in i64, apart from a condition; none for any other node.
std::span<const Scalar> integer_arguments(const Scalar& node) {
  const auto* call = std::get_if<ir::Call>(&node.node);
  if (call == nullptr || working_type(*call) != DType::i64) return {};
  return arguments_of(node).subspan(call->function == Function::select ? 1 : 0);
}

/// The exponent that `checked_exponent` was given.
const Scalar& unchecked(const Scalar& exponent) {
  const ir::Call* choice = as_call(exponent, Function::select);
  return choice != nullptr && as_call(choice->arguments[0], Function::require) ? choice->arguments[1] : exponent;
}

Interval interval_of_leaf(const Scalar& leaf, const Scope& scope) {
  if (const auto number = integer_of(leaf)) return {static_cast<double>(*number), static_cast<double>(*number)};
  if (role_of(leaf, scope) == ir::Role::extent) return {1, static_cast<double>(ir::max_elements)};
  const auto* position = std::get_if<ir::Position>(&leaf.node);
  if (position == nullptr) {
    return twin_of(leaf, scope)                         ? Interval{-vast, vast}
           : without_casts(leaf).type == DType::boolean ? Interval{0, 1}
                                                        : any_i64;
  }
  Interval sum{static_cast<double>(position->subscript.constant), static_cast<double>(position->subscript.constant)};
  for (const auto& [axis, coefficient] : position->subscript.terms) {
    const double last = std::max(longest(scope.definition().axes[axis]) - 1, 0.0);
    (coefficient < 0 ? sum.least : sum.most) += static_cast<double>(coefficient) * last;
  }
  return sum;
}

Interval product_interval(Interval a, Interval b) {
  const auto [least, most] = std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  return {least, most};
}

Interval interval_of_call(Function function, std::span<const Interval> arguments) {
  const Interval a = arguments.front();
  const Interval b = arguments.back();
  const auto up_to = [](double magnitude, bool has_sign) { return Interval{has_sign ? -magnitude : 0, magnitude}; };
  // clang-format off
  switch (function) {
    case Function::add: return {a.least + b.least, a.most + b.most};
    case Function::subtract: return {a.least - b.most, a.most - b.least};
    case Function::neg: return {-a.most, -a.least};
    case Function::multiply: case Function::abs2: return product_interval(a, b);
    case Function::fma: return interval_of_call(Function::add, std::array{product_interval(a, arguments[1]), b});
    case Function::pow: return up_to(std::pow(std::max(a.magnitude(), 1.0), std::max(b.most, 0.0)), a.least < 0);
    case Function::abs: return up_to(a.magnitude(), false);
    case Function::floor_divide: return up_to(a.magnitude(), a.least < 0 || b.least < 0);
    case Function::modulo: return up_to(b.magnitude(), b.least < 0);
    default: break;
  }
  // clang-format on
  // Any other function of integers gives one of its arguments, or something between that and 0.
  Interval hull;
  for (const Interval& each : arguments) hull = {std::min(hull.least, each.least), std::max(hull.most, each.most)};
  return hull;
}

/// When the i64 is the true value. Sums and products wrap modulo 2^64, so they are right whenever their result fits.
enum class Trust : std::uint8_t { always, if_it_fits, never };

struct Reading {
  Trust trust = Trust::always;
  Scalar inexact{};  ///< The same arithmetic in f64.
};

Scalar fits_i64(Scalar inexact) {
  return call_of(Function::less, call_of(Function::abs, std::move(inexact)),
                 Scalar{DType::f64, ir::Constant{std::complex(surely_fitting)}});
}

/// The i64 where that is right, since f64 loses the low bits of large values that cancel.
Scalar best_of(const Scalar& integer, const Reading& reading) {
  if (reading.trust != Trust::if_it_fits) return reading.inexact;
  return call_of(Function::select, fits_i64(reading.inexact), ir::cast(integer, DType::f64), reading.inexact);
}

class Widener {
 public:
  Widener(Scope& scope, std::string_view mark) : scope_(scope), mark_(mark) {}

  Reading read(const Scalar& node) {
    if (const auto twin = twin_of(node, scope_)) {
      const ir::Load load{*twin, scope_.definition().loads[*load_of(node)].subscripts};
      return {Trust::never, {DType::f64, ir::Loaded{scope_.add(load)}}};
    }
    if (integer_arguments(node).empty()) return {Trust::always, ir::cast(node, DType::f64)};

    ir::Call call = std::get<ir::Call>(node.node);
    if (call.function == Function::pow) call.arguments[1] = Scalar(unchecked(call.arguments[1]));
    const std::span arguments = std::span(call.arguments).last(integer_arguments(node).size());
    std::vector<Reading> readings;
    for (const Scalar& argument : arguments) readings.push_back(read(argument));
    const Trust trust = trust_in(node, call, readings);
    if (trust == Trust::always) return {trust, ir::cast(node, DType::f64)};
    if (call.function == Function::modulo || call.function == Function::fmod) return remainder(node, readings);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      arguments[i] = trust == Trust::never ? best_of(arguments[i], readings[i]) : std::move(readings[i].inexact);
    }
    return {trust, ir::call(call.function, std::move(call.arguments))};
  }

 private:
  Trust trust_in(const Scalar& node, const ir::Call& call, const std::vector<Reading>& readings) const {
    constexpr std::array growing = {Function::add,  Function::subtract, Function::neg, Function::multiply,
                                    Function::abs2, Function::fma,      Function::pow};
    const Trust least = std::ranges::max(readings, {}, &Reading::trust).trust;
    if (std::ranges::count(growing, call.function) == 0) return least == Trust::always ? least : Trust::never;
    if (call.function == Function::pow &&
        (readings[1].trust != Trust::always || interval_of(call.arguments[1], scope_).least < 0)) {
      return Trust::never;
    }
    return std::max(least, interval_of(node, scope_).magnitude() < surely_fitting ? Trust::always : Trust::if_it_fits);
  }

  /// It needs the low bits, which only the i64 has.
  Reading remainder(const Scalar& node, const std::vector<Reading>& readings) const {
    Scalar fit = call_of(Function::multiply, fits_i64(readings[0].inexact), fits_i64(readings[1].inexact));
    const std::string cause =
        fmt::format("{} takes a remainder of an integer past the range of i64", syntax::excerpt(mark_));
    return {Trust::never, call_of(Function::select, scope_.context().guards.require(std::move(fit), cause, mark_),
                                  ir::cast(node, DType::f64), ir::constant(0, DType::f64))};
  }

  Scope& scope_;
  std::string_view mark_;
};

}  // namespace

double Interval::magnitude() const { return std::max(-least, most); }

bool follows_from_shapes(const Scalar& integer, const Scope& scope) {
  return role_of(integer, scope).value_or(ir::Role::extent) == ir::Role::extent &&
         std::ranges::all_of(arguments_of(integer),
                             [&](const Scalar& each) { return follows_from_shapes(each, scope); });
}

Interval interval_of(const Scalar& integer, const Scope& scope) {
  std::vector<Interval> arguments;
  for (const Scalar& argument : integer_arguments(integer)) arguments.push_back(interval_of(argument, scope));
  if (arguments.empty()) return interval_of_leaf(integer, scope);
  const auto [least, most] = interval_of_call(std::get<ir::Call>(integer.node).function, arguments);
  return {std::clamp(least, -vast, vast), std::clamp(most, -vast, vast)};
}

std::optional<Scalar> true_value(const Scalar& integer, std::string_view mark, Scope& scope) {
  const Reading reading = Widener(scope, mark).read(integer);
  if (reading.trust == Trust::always) return std::nullopt;
  return best_of(integer, reading);
}

ir::TensorId finish_integer(Scope scope, const std::string& name, Scalar integer, std::string_view mark,
                            ir::Reduction reduction) {
  double terms = 1;
  for (const ir::AxisId axis : reduced_axes(scope.definition())) terms *= longest(scope.definition().axes[axis]);
  const double each = interval_of(integer, scope).magnitude();
  const bool may_wrap = terms > 1 && ((reduction == ir::Reduction::sum && each * terms >= surely_fitting) ||
                                      (reduction == ir::Reduction::prod && std::pow(each, terms) >= surely_fitting));
  std::map<ir::TensorId, ir::TensorId>& twins = scope.context().twins;
  std::optional<ir::TensorId> twin;
  Scope other = scope;
  if (std::optional<Scalar> inexact = true_value(integer, mark, other); inexact || may_wrap) {
    twin = std::move(other).finish(name, DType::f64, inexact.value_or(ir::cast(integer, DType::f64)), mark, reduction);
  }
  const ir::TensorId result = std::move(scope).finish(name, DType::i64, std::move(integer), mark, reduction);
  if (twin) twins.emplace(result, *twin);
  return result;
}

Scalar checked_exponent(Scalar exponent, std::string_view mark, const Scope& scope) {
  scope.context().mark_revised();
  const Scalar zero = ir::constant(0, DType::i64);
  Scalar holds =
      scope.context().guards.require(call_of(Function::greater_equal, duplicate(exponent, mark), zero),
                                     "an integer has no negative power: make the base a float, as in 2.0^n", mark);
  return call_of(Function::select, std::move(holds), std::move(exponent), zero);
}

}  // namespace ricci::statements
