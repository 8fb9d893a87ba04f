// Sums and products have bounds in closed form. Any other function is tried at the corners of its arguments' ranges,
// which also finds its steps and branch cuts.
#include "reference/estimate.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <limits>

#include "compiler/ir/types.hpp"
#include "reference/functions.hpp"

namespace ricci::reference {
namespace {

using F = ir::Function;
using Real = long double;
using Arguments = std::span<const Estimate>;
using Point = std::array<Wide, 3>;

constexpr Real infinity = std::numeric_limits<Real>::infinity();

bool is_among(F function, std::initializer_list<F> functions) { return std::ranges::count(functions, function) > 0; }
bool is_complex(DType type) { return ir::class_of(type) == ir::TypeClass::complex; }

/// Between numbers that are not both finite, it is zero or infinite.
Real distance(Wide first, Wide second) {
  const auto part = [](Real x, Real y) -> Real {
    if (x == y || (std::isnan(x) && std::isnan(y))) return 0;
    return std::isfinite(x) && std::isfinite(y) ? x - y : infinity;
  };
  return magnitude_of({part(first.real(), second.real()), part(first.imag(), second.imag())});
}

/// The ends of the range of one part of an argument. The second is left out if it is no different.
std::span<const Real> ends_of(Real part, const Estimate& argument, std::array<Real, 2>& ends) {
  const bool is_either_zero = part == 0 && argument.has_open_sign;
  ends = argument.error > 0 ? std::array{part - argument.error, part + argument.error} : std::array{part, -part};
  return std::span(ends).first(argument.error > 0 || is_either_zero ? 2 : 1);
}

/// How far `function` gets from `centre` at the corners, with the arguments before `next` fixed as in `point`.
template <class Function>
Real spread(const Function& function, Wide centre, DType type, Arguments arguments, Point point = {},
            std::size_t next = 0) {
  if (next == arguments.size()) return distance(function(point), centre);
  const Estimate& argument = arguments[next];
  std::array<Real, 2> reals{};
  std::array<Real, 2> imaginaries{};
  Real most = 0;
  for (const Real real : ends_of(argument.value.real(), argument, reals)) {
    for (const Real imaginary : ends_of(argument.value.imag(), is_complex(type) ? argument : Estimate{}, imaginaries)) {
      point[next] = {real, imaginary};
      most = std::max(most, spread(function, centre, type, arguments, point, next + 1));
    }
  }
  return most;
}

/// Whether the function's result is never rounded.
bool is_exact(F function, DType type, Wide value) {
  if (!is_inexact(ir::result_type(function, type))) return true;
  if (function == F::abs || function == F::sign) return !is_complex(type);
  if (function == F::floor_divide) return magnitude_of(value) <= exact_up_to;
  return is_among(function, {F::neg, F::conj, F::real, F::imag, F::complex, F::min, F::max, F::clamp, F::relu,
                             F::copysign, F::ceil, F::floor, F::trunc, F::round, F::rint, F::fmod, F::remainder});
}

bool is_remainder(F function) { return is_among(function, {F::modulo, F::fmod, F::remainder}); }

/// Whether a pole, a whole period or an equality may lie between the corners, unseen.
bool hides_between_corners(F function, DType type, Arguments arguments, const Estimate& result) {
  const Estimate& x = arguments.front();
  const Estimate& y = arguments.back();
  const auto nears_zero = [](const Estimate& argument) { return 4 * argument.error > magnitude_of(argument.value); };
  if (function == F::equal || function == F::not_equal) {
    return x.error + y.error > 0 && distance(x.value, y.value) <= x.error + y.error;
  }
  if (is_remainder(function)) {
    return 8 * (x.error + y.error * (1 + magnitude_of(x.value) / magnitude_of(y.value))) > magnitude_of(y.value);
  }
  if (function == F::divide || function == F::floor_divide) return nears_zero(y);
  if (function == F::pow) {
    const Real turns = y.error * (4 + std::abs(std::log(magnitude_of(x.value))));
    return (nears_zero(x) && y.value.real() <= y.error) || (is_complex(type) && turns > 0.25L) ||
           (x.value.real() <= x.error && y.error > 0 && !is_complex(type));
  }
  if (is_among(function, {F::rcp, F::rsqrt, F::log, F::log10})) return nears_zero(x);
  const bool turns = is_complex(type) ? !is_exact(function, type, {}) && !is_among(function, {F::abs, F::abs2, F::sqrt})
                                      : is_among(function, {F::sin, F::cos, F::tan});
  const bool has_poles = function == F::tan || (turns && is_among(function, {F::tanh, F::atan, F::atanh}));
  return (turns && x.error > 0.25L) || (has_poles && 4 * result.error > 1 + magnitude_of(result.value));
}

bool may_overflow(const Estimate& result, DType type) {
  return is_finite(result.value) && magnitude_of(result.value) + result.error > format_of(type).largest;
}

Estimate by_corners(F function, DType type, Arguments arguments, Wide value) {
  const auto at = [&](const Point& point) { return value_of(function, type, point); };
  Estimate result{value, spread(at, value, type, arguments), true};
  if (hides_between_corners(function, type, arguments, result)) return undecided(value);
  if (!is_inexact(ir::result_type(function, type))) return result.error == 0 ? Estimate{value} : undecided(value);

  // The corners bound a monotone function. Any other may stray a little further between them.
  const bool exact = is_exact(function, type, value);
  if (!exact || is_remainder(function)) result.error *= 2;
  if (exact) return result;

  // Infinite complex numbers have no one spelling.
  const auto finite = [](const Estimate& argument) { return is_finite(argument.value); };
  if (is_complex(type) && !(finite(result) && std::ranges::all_of(arguments, finite))) return undecided(value);
  if (!finite(result) || value == Wide()) return result;

  const Format format = format_of(type);
  result.error += (is_complex(type) ? 8 : 4) * (format.epsilon * magnitude_of(value) + format.smallest);
  if (!may_overflow(result, type)) return result;
  const bool must_overflow = !is_complex(type) && magnitude_of(value) - result.error > format.largest;
  return must_overflow ? Estimate{std::copysign(infinity, value.real())} : undecided(value);
}

/// A sum, a difference or a product of finite numbers. The bound is loose enough for a few of them to be regrouped.
Estimate by_formula(F function, DType type, const Estimate& x, const Estimate& y, Wide value) {
  const Real first = magnitude_of(x.value) + x.error;
  const Real second = magnitude_of(y.value) + y.error;
  const bool multiplies = function == F::multiply;
  const Real size = multiplies ? first * second : first + second;
  if (size == 0 || (size <= exact_up_to && is_whole(x) && is_whole(y))) return {value, 0, true};

  const Format format = format_of(type);
  const Real carried = multiplies ? first * y.error + second * x.error : x.error + y.error;
  const Real rounding = format.epsilon * size + (multiplies ? format.smallest : 0);
  const Real error = carried + (multiplies && is_complex(type) ? 2 : 1) * rounding;
  return size + error > format.largest ? undecided(value) : Estimate{value, error, true};
}

Estimate choose(const Estimate& condition, const Estimate& yes, const Estimate& no, DType type) {
  const Estimate& chosen = condition.value == Wide() ? no : yes;
  if (condition.is_decided()) return chosen;
  const Real error = distance(yes.value, no.value) + std::max(yes.error, no.error);
  return is_inexact(type) || error == 0 ? Estimate{chosen.value, error, true} : undecided(chosen.value);
}

template <class T>
constexpr Format format = {std::numeric_limits<T>::epsilon(), std::numeric_limits<T>::denorm_min(),
                           std::numeric_limits<T>::max()};

}  // namespace

bool Estimate::admits(Wide actual) const { return distance(actual, value) <= error; }

Estimate undecided(Wide value) { return {value, infinity, true}; }

Format format_of(DType type) { return ir::part_type(type) == DType::f64 ? format<double> : format<float>; }

Format format_of_half(DType type) {
  const ir::TypeInfo& info = ir::info_of(type);
  const int bias = (1 << (info.exponent_bits - 1)) - 1;
  const long double epsilon = std::ldexp(1.0L, -info.fraction_bits);
  return {epsilon, std::ldexp(epsilon, 1 - bias),
          info.has_infinities ? std::ldexp(2 - epsilon, bias) : std::ldexp(2 - 2 * epsilon, bias + 1)};
}

bool is_finite(Wide value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

long double magnitude_of(Wide value) { return value.imag() == 0 ? std::abs(value.real()) : std::abs(value); }

bool is_whole(const Estimate& estimate) {
  const Wide value = estimate.value;
  return estimate.error == 0 && value == Wide(std::rint(value.real()), std::rint(value.imag()));
}

Estimate estimate_call(ir::Function function, DType type, std::span<const Estimate> arguments) {
  if (function == F::fence) return arguments[0];
  if (function == F::up_to) function = F::less_equal;
  if (function == F::select) return choose(arguments[0], arguments[1], arguments[2], type);
  if (function == F::fma) {
    const Estimate product = estimate_call(F::multiply, type, arguments.first(2));
    return estimate_call(F::add, type, std::array{product, arguments[2]});
  }
  Point point{};
  std::ranges::transform(arguments, point.begin(), &Estimate::value);
  const Wide value = value_of(function, type, point);
  if (!std::ranges::all_of(arguments, &Estimate::is_decided)) return undecided(value);
  if (!is_inexact(type)) return {value};
  if (function == F::copysign && std::isnan(point[1].real())) return undecided(value);  // A NaN may have either sign.
  if (is_among(function, {F::add, F::subtract, F::multiply}) && is_finite(value)) {
    return by_formula(function, type, arguments[0], arguments[1], value);
  }
  return by_corners(function, type, arguments, value);
}

Estimate estimate_cast(const Estimate& argument, DType from, DType to) {
  if (is_inexact(from) && ir::promote(std::array{from, to}) == to) return argument;
  const Wide value = convert(argument.value, from, to);
  if (!argument.is_decided()) return undecided(value);
  if (!is_inexact(from)) return {value};

  const auto at = [&](const Point& point) { return convert(point[0], from, to); };
  const Real error = spread(at, value, from, std::span(&argument, 1));
  if (is_inexact(to)) return {value, error, argument.has_open_sign || (value == Wide() && argument.error > 0)};
  const bool hides_zero = to == DType::boolean && argument.error > 0 && argument.admits(0);
  return error > 0 || hides_zero ? undecided(value) : Estimate{value};
}

}  // namespace ricci::reference
