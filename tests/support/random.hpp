#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <random>
#include <utility>

namespace ricci::test {

/// Draws that are the same with every standard library, which those of <random>'s distributions are not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }

  /// At least 0 and below 1.
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  bool chance(double probability) { return fraction() < probability; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - fraction()));
    return radius * std::cos(2 * std::numbers::pi * fraction());
  }

  template <class Range>
  auto pick(const Range& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }

  template <class Range>
  void shuffle(Range& items) {
    for (auto last = std::ssize(items) - 1; last > 0; --last) std::swap(items[last], items[between(0, last)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace ricci::test
