#include "tests/support/tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compiler/ir/types.hpp"
#include "reference/estimate.hpp"
#include "tests/support/trial.hpp"

namespace ricci::test {
namespace {

using reference::Wide;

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
        arithmetic_(reference::format_of(own_)),
        exact_up_to_(tolerance.whole_numbers && tolerance.precision == Precision::full ? reference::exact_up_to : -1) {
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
  reference::Format arithmetic_;
  long double exact_up_to_;
  long double roundings_;
  long double relative_;
};

}  // namespace

std::string compare(std::span<const Wide> actual, DType stored, const reference::Result& expected,
                    const Tolerance& tolerance) {
  const DType own = expected.spec.dtype;
  const bool is_exact = ir::class_of(own) < ir::TypeClass::floating;
  const Judge judge(expected, stored, tolerance);

  return list_wrong_elements(expected.spec.shape, [&](std::size_t i) {
    const Wide wanted = is_exact ? reference::convert(expected.values[i], own, stored) : expected.values[i];
    const bool is_right = is_exact ? actual[i] == wanted : judge.accepts(actual[i], wanted, expected.magnitudes[i]);
    return is_right ? "" : mismatch(actual[i], wanted, is_exact ? 0 : judge.bound(expected.magnitudes[i]));
  });
}

}  // namespace ricci::test
