#include "tests/maths/errors.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <optional>

#include "compiler/ir/types.hpp"
#include "reference/functions.hpp"

namespace ricci::test {
namespace {

using F = ir::Function;
using reference::Wide;
using Real = long double;

constexpr double wrong = std::numeric_limits<double>::infinity();

bool is_among(F function, std::initializer_list<F> functions) {
  return std::ranges::find(functions, function) != functions.end();
}

bool is_complex(DType type) { return ir::class_of(type) == ir::TypeClass::complex; }
bool is_finite(Wide z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }
bool is_infinite(Wide z) { return std::isinf(z.real()) || std::isinf(z.imag()); }

struct Format {
  int digits;
  int min_exponent;
  int max_exponent;

  /// A number that overflows counts as the one that would follow the largest.
  Real bounded(Real value) const {
    const Real limit = std::ldexp(Real{1}, max_exponent);
    return std::clamp(value, -limit, limit);
  }

  Real ulp(Real size) const {
    return std::ldexp(Real{1}, std::clamp(std::ilogb(size), min_exponent - 1, max_exponent - 1) + 1 - digits);
  }
};

Format format_of(DType type) {
  return ir::part_type(type) == DType::f32 ? Format{24, -125, 128} : Format{53, -1021, 1024};
}

bool is_promised(F function, DType type, const Sample& arguments, Wide exact) {
  if (!is_complex(type)) return true;
  const auto [x, y, z] = arguments;
  if (function == F::pow) {
    if (x == Wide() || y == Wide()) return y == Wide() || y.real() > 0;
    return std::abs(y * std::log(x)) <= 1000;
  }
  // A product is the schoolbook one, whose terms may overflow, or cancel against the addend.
  const bool has_finite_terms = std::abs(x * y) < format_of(type).bounded(INFINITY) / 2;
  if (function == F::fma) return has_finite_terms && std::abs(exact) > std::abs(x * y) / 2;
  return function != F::multiply || has_finite_terms;
}

/// For one part. It is infinite if the result is the wrong kind of number.
Real difference(Real exact, Real result, const Format& format, bool sign_counts) {
  constexpr Real far = std::numeric_limits<Real>::infinity();
  if (std::isnan(exact) || std::isnan(result)) return std::isnan(exact) == std::isnan(result) ? 0 : far;
  if (std::isinf(exact) || (exact == 0 && result == 0)) {
    const bool has_right_sign = !sign_counts || std::signbit(exact) == std::signbit(result);
    return std::abs(exact) == std::abs(result) && has_right_sign ? 0 : far;
  }
  if (sign_counts && result == 0 && std::signbit(exact) != std::signbit(result)) return far;
  return format.bounded(result) - format.bounded(exact);
}

/// Annex G leaves open the sign of a zero or an infinity that stands beside a NaN, or comes from a NaN or an
/// infinite angle, and the zeros of a complex product or quotient.
bool sign_counts(F function, DType type, Wide argument, Wide exact) {
  if (!is_complex(type)) return true;
  if (is_among(function, {F::multiply, F::fma, F::divide, F::rcp, F::rsqrt, F::pow, F::sign})) return false;
  if (is_among(function, {F::exp, F::tanh}) && !std::isfinite(argument.imag())) return false;
  if (function == F::tan && !std::isfinite(argument.real())) return false;
  if (function == F::atanh && std::isnan(argument.real())) return false;
  if (function == F::atan && std::isnan(argument.imag())) return false;
  return !std::isnan(exact.real()) && !std::isnan(exact.imag());
}

std::optional<double> error_of(F function, DType type, const Sample& arguments, Wide result) {
  const Wide exact = reference::value_of(function, type, arguments);
  const DType result_type = ir::result_type(function, type);
  if (ir::class_of(result_type) < ir::TypeClass::floating) return result == exact ? 0 : wrong;
  if (!is_promised(function, type, arguments, exact)) return std::nullopt;
  // A quotient or a power with one infinite part is an infinity, whatever its other part.
  const bool is_arithmetic = is_complex(type) && is_among(function, {F::divide, F::rcp, F::rsqrt, F::pow});
  if (is_arithmetic && is_infinite(result) && is_infinite(reference::convert(exact, DType::c128, type))) return 0;
  // Here the sign of a NaN would decide that of a number.
  if (is_complex(type) && function == F::acosh && std::isnan(exact.real())) result.imag(std::abs(result.imag()));

  const Format format = format_of(type);
  const bool with_sign = sign_counts(function, type, arguments[0], exact);
  const Real distance =
      std::hypot(difference(exact.real(), result.real(), format, with_sign),
                 is_complex(result_type) ? difference(exact.imag(), result.imag(), format, with_sign) : 0);
  const Real size = is_finite(exact) ? std::abs(exact) : std::isfinite(exact.real()) ? exact.real() : exact.imag();
  return distance == 0 ? 0 : static_cast<double>(distance / format.ulp(size));
}

}  // namespace

Worst worst_error(F function, DType type, const std::vector<Sample>& samples, const std::vector<Wide>& results) {
  Worst worst;
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    const std::optional<double> error = error_of(function, type, samples[sample], results.at(sample));
    if (!error) continue;
    ++worst.judged;
    const double size = std::isnan(*error) ? wrong : *error;
    if (size > worst.error) worst = {size, sample, worst.judged};
  }
  return worst;
}

double allowed_error(F function, DType type, bool on_gpu) {
  if (is_complex(type)) return 8;
  // The reference's own rounding can take a correctly rounded result just past one half.
  if (is_among(function, {F::add, F::subtract, F::multiply, F::divide, F::modulo, F::rcp, F::fma, F::abs2, F::sqrt})) {
    return 0.501;
  }
  if (is_among(function, {F::abs,   F::neg,   F::sign,  F::conj, F::real,   F::imag,     F::complex,
                          F::min,   F::max,   F::clamp, F::relu, F::select, F::copysign, F::ceil,
                          F::floor, F::trunc, F::round, F::rint, F::fmod,   F::remainder})) {
    return 0;
  }
  // NVIDIA's bounds for these are 4 and 5 ulps from the correctly rounded result.
  if (on_gpu && type == DType::f32 && is_among(function, {F::tan, F::acosh, F::pow, F::erfc})) return 4.5;
  if (on_gpu && function == F::erfc) return 5.5;
  return 4;
}

}  // namespace ricci::test
