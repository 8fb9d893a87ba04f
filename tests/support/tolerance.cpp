#include "tests/support/tolerance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "compiler/ir/types.hpp"

namespace ricci::test {
namespace {

using reference::Wide;

struct Arithmetic {
  long double epsilon;
  long double smallest;
  long double largest;
};

template <class T>
constexpr Arithmetic arithmetic_of = {std::numeric_limits<T>::epsilon(), std::numeric_limits<T>::denorm_min(),
                                      std::numeric_limits<T>::max()};

long double rounded(long double value, DType type) {
  return reference::convert(value, DType::f64, ir::part_type(type)).real();
}

/// Judges the elements of one floating-point or complex result.
class Judge {
 public:
  Judge(const reference::Result& expected, DType stored, const Tolerance& tolerance)
      : own_(expected.spec.dtype),
        stored_(stored),
        is_complex_(ir::class_of(own_) == ir::TypeClass::complex),
        is_double_(ir::part_type(own_) == DType::f64),
        arithmetic_(is_double_ ? arithmetic_of<double> : arithmetic_of<float>),
        exact_up_to_(tolerance.whole_numbers && tolerance.precision == Precision::full ? 0x1p21L : -1) {
    // The promise for one contraction is K + 4 roundings. The lengths of several add up to less than their product.
    const auto steps = static_cast<long double>(std::max<std::size_t>(tolerance.operands, 2) - 1);
    roundings_ = static_cast<long double>(expected.terms) * (is_complex_ ? 2 : 1) + 4 * steps;
    relative_ = roundings_ * arithmetic_.epsilon;
    if (!is_double_ && tolerance.precision != Precision::full) relative_ += steps * 0x1.01p-9L;
  }

  long double bound(long double magnitude) const {
    return magnitude <= exact_up_to_ ? 0 : relative_ * magnitude + roundings_ * arithmetic_.smallest;
  }

  bool accepts(Wide actual, Wide expected, long double magnitude) const {
    return accepts_part(actual.real(), expected.real(), magnitude) &&
           (is_complex_ ? accepts_part(actual.imag(), expected.imag(), magnitude) : actual.imag() == 0);
  }

 private:
  bool accepts_part(long double actual, long double expected, long double magnitude) const {
    if (!std::isfinite(expected)) {
      const long double special = rounded(expected, stored_);
      return std::isnan(special) ? std::isnan(actual) : actual == special;
    }
    if (!std::isfinite(actual) && magnitude > arithmetic_.largest) return true;  // A partial sum may overflow.

    // The value is somewhere in this interval before it is stored, perhaps by way of the result's own type. Casts keep
    // the order of values, apart from the one to bool, which turns at zero.
    const long double low = expected - bound(magnitude);
    const long double high = expected + bound(magnitude);
    if (low <= actual && actual <= high) return true;
    std::vector<long double> outcomes;
    for (const long double value : {low, high, std::clamp(0.0L, low, high)}) {
      outcomes.push_back(rounded(value, stored_));
      outcomes.push_back(rounded(rounded(value, own_), stored_));
    }
    return std::ranges::min(outcomes) <= actual && actual <= std::ranges::max(outcomes);
  }

  DType own_;
  DType stored_;
  bool is_complex_;
  bool is_double_;
  Arithmetic arithmetic_;
  long double exact_up_to_;
  long double roundings_;
  long double relative_;
};

std::string show(Wide value) {
  return value.imag() == 0 ? fmt::format("{:.20g}", value.real())
                           : fmt::format("({:.17g}, {:.17g})", value.real(), value.imag());
}

Shape coordinates(std::int64_t position, Shape shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::int64_t extent = shape[axis];
    shape[axis] = position % extent;
    position /= extent;
  }
  return shape;
}

}  // namespace

std::string compare(std::span<const Wide> actual, DType stored, const reference::Result& expected,
                    const Tolerance& tolerance) {
  constexpr std::size_t most_shown = 5;
  const DType own = expected.spec.dtype;
  const bool is_exact = ir::class_of(own) < ir::TypeClass::floating;
  const Judge judge(expected, stored, tolerance);

  std::size_t wrong = 0;
  std::string examples;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Wide wanted = is_exact ? reference::convert(expected.values[i], own, stored) : expected.values[i];
    if (is_exact ? actual[i] == wanted : judge.accepts(actual[i], wanted, expected.magnitudes[i])) continue;
    if (++wrong > most_shown) continue;
    examples += fmt::format("\n  [{}] is {}, not {} within {:.3g}",
                            fmt::join(coordinates(static_cast<std::int64_t>(i), expected.spec.shape), ","),
                            show(actual[i]), show(wanted), is_exact ? 0 : judge.bound(expected.magnitudes[i]));
  }
  return wrong == 0 ? "" : fmt::format("{} of {} elements are wrong:{}", wrong, actual.size(), examples);
}

}  // namespace ricci::test
