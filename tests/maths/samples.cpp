#include "tests/maths/samples.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "compiler/ir/types.hpp"
#include "tests/support/random.hpp"

namespace ricci::test {
namespace {

using reference::Wide;
using Real = long double;

constexpr Real pi = std::numbers::pi_v<Real>;

/// Each value and its negative.
std::vector<Real> with_signs(std::initializer_list<Real> sizes) {
  std::vector<Real> values;
  for (const Real size : sizes) values.insert(values.end(), {size, -size});
  return values;
}

/// With both zeros and numbers on either side of 1, their pairs lie on both sides of every branch cut.
template <class T>
std::vector<Real> special_floats() {
  using Limits = std::numeric_limits<T>;
  const Real overflow = std::log(Real{Limits::max()});
  return with_signs({0,
                     Limits::denorm_min(),
                     Limits::min(),
                     Limits::epsilon(),
                     0.5,
                     1 - Limits::epsilon() / 2,
                     1,
                     1 + Limits::epsilon(),
                     pi / 2,
                     2,
                     2.5,
                     3,
                     overflow + 0.25,
                     overflow + 10,
                     1 / Limits::epsilon() - 1,
                     0x1.8p63,
                     std::sqrt(Limits::max()) * 2,
                     Limits::max(),
                     Limits::infinity(),
                     Limits::quiet_NaN()});
}

template <class T>
Real random_float(Random& random) {
  using Limits = std::numeric_limits<T>;
  const auto with_exponent = [&](int low, int high) {
    return std::ldexp(Real{1} + random.fraction(), static_cast<int>(random.between(low, high)));
  };
  const Real sign = random.chance(0.5) ? 1 : -1;
  const Real underflow = -std::log(Real{Limits::denorm_min()});
  // clang-format off
  switch (random.between(0, 9)) {
    case 0: return sign * with_exponent(Limits::min_exponent - Limits::digits, Limits::max_exponent - 1);
    case 1: return sign * with_exponent(-Limits::digits, Limits::digits);
    case 2: return sign * (1 + random.normal() * with_exponent(-Limits::digits, -1));
    case 3: return sign * pi / 2 * std::floor(with_exponent(0, 32));
    case 4: return sign * random.fraction() * underflow * 1.1;
    case 5: return sign * random.fraction() * std::sqrt(underflow * 2.2);  // The tails of erfc and gelu.
    case 6: return sign * std::floor(with_exponent(0, 6)) / 2;
    default: return random.normal() * 2;
  }
  // clang-format on
}

template <class T>
Wide random_complex(Random& random) {
  const Real part = random_float<T>(random);
  if (random.chance(0.2)) return std::polar(std::abs(part), pi * (2 * random.fraction() - 1));
  const Real other = random.chance(0.15) ? random.pick(std::array{0.0L, -0.0L}) : random_float<T>(random);
  return random.chance(0.5) ? Wide(part, other) : Wide(other, part);
}

/// Every pair of the values, with the third argument drawn from them.
std::vector<Sample> pairs_of(const std::vector<Real>& values, Random& random) {
  std::vector<Sample> samples;
  for (const Real x : values) {
    for (const Real y : values) samples.push_back({x, y, random.pick(values)});
  }
  return samples;
}

template <class T>
std::vector<Sample> inexact_samples(bool is_complex, std::size_t count, Random& random) {
  const std::vector<Real> special = special_floats<T>();
  std::vector<Sample> samples = pairs_of(special, random);
  if (is_complex) {
    const auto any = [&] { return Wide{random.pick(special), random.pick(special)}; };
    for (Sample& sample : samples) sample = {Wide(sample[0].real(), sample[1].real()), any(), any()};
    for (const Sample& pair : pairs_of(with_signs({0, 1, INFINITY, NAN}), random)) {
      const Wide z(pair[0].real(), pair[1].real());
      for (const Wide other : {Wide(), Wide(2, -3)}) samples.insert(samples.end(), {{z, other}, {other, z}});
    }
  }
  const auto draw = [&] { return is_complex ? random_complex<T>(random) : Wide(random_float<T>(random)); };
  for (std::size_t index = 0; index < count; ++index) samples.push_back({draw(), draw(), draw()});
  return samples;
}

std::vector<Sample> integer_samples(DType type, std::size_t count, Random& random) {
  const Real half_range = std::ldexp(Real{1}, static_cast<int>(8 * size_of(type)) - 1);
  std::vector<Sample> samples = pairs_of(with_signs({0, 1, 2, 3, 7, half_range - 1, half_range}), random);
  const auto draw = [&] {
    const auto bits = static_cast<std::int64_t>(random.bits());
    return static_cast<Real>(bits >> random.between(0, 63));
  };
  for (std::size_t index = 0; index < count; ++index) samples.push_back({draw(), draw(), draw()});
  return samples;
}

}  // namespace

std::vector<Sample> samples_of(DType type, std::size_t count) {
  Random random(1);
  const DType part = ir::part_type(type);
  const bool is_inexact = ir::class_of(part) == ir::TypeClass::floating;
  std::vector<Sample> samples = !is_inexact          ? integer_samples(type, count, random)
                                : part == DType::f32 ? inexact_samples<float>(type != part, count, random)
                                                     : inexact_samples<double>(type != part, count, random);
  for (Sample& sample : samples) {
    for (Wide& value : sample) value = reference::convert(value, is_inexact ? type : DType::i64, type);
  }
  return samples;
}

}  // namespace ricci::test
