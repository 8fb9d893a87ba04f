// Each value is a pure function of the seed and its position, so the number of threads never shows.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/parallel.hpp"
#include "ricci/tensor.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/tensor/elements.hpp"

namespace ricci {
namespace {

/// The output at any position of the SplitMix64 generator.
std::uint64_t random_bits(std::uint64_t state, std::uint64_t position) {
  std::uint64_t bits = state + ((position + 1) * 0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

/// Above 0 and at most 1.
template <class Real>
Real uniform(std::uint64_t bits) {
  constexpr int digits = std::numeric_limits<Real>::digits;
  return static_cast<Real>(static_cast<std::int64_t>(bits >> (64U - digits)) + 1) / static_cast<Real>(1ULL << digits);
}

/// Fills `values`, which start at the even position `first`.
template <class T>
void fill_chunk(std::span<T> values, std::uint64_t state, std::uint64_t first) {
  if constexpr (std::is_integral_v<T>) {
    constexpr std::uint64_t choices = std::is_same_v<T, bool> ? 2 : 10;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(random_bits(state, first + i) % choices);
  } else {
    using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
    for (std::size_t i = 0; i < values.size(); i += 2) {  // The Box-Muller transform.
      const Real radius = std::sqrt(-2 * std::log(uniform<Real>(random_bits(state, first + i))));
      const Real angle = 2 * std::numbers::pi_v<Real> * uniform<Real>(random_bits(state, first + i + 1));
      const Real cosine = std::cos(angle);
      const Real sine = std::sin(angle);
      values[i] = static_cast<T>(radius * cosine);
      if (i + 1 < values.size()) values[i + 1] = static_cast<T>(radius * sine);
    }
  }
}

template <class T>
void fill(void* data, std::int64_t count, std::uint64_t state) {
  if constexpr (runtime::Complex<T>) {
    fill<typename T::value_type>(data, 2 * count, state);
  } else {
    constexpr std::int64_t chunk = 1 << 16;
    parallel_for(divide_up(count, chunk), [&](std::size_t index) {
      const std::int64_t first = static_cast<std::int64_t>(index) * chunk;
      fill_chunk(std::span(static_cast<T*>(data) + first, std::min(chunk, count - first)), state, first);
    });
  }
}

/// Far from the small numbers that people choose.
std::uint64_t next_seed() {
  static std::atomic<std::uint64_t> seed = 1ULL << 63U;
  return seed++;
}

}  // namespace

Tensor Tensor::random(DType dtype, Integers shape, Device device, std::optional<std::uint64_t> seed, Stream stream) {
  Tensor result = empty(dtype, std::move(shape), device, stream);
  const Tensor host = runtime::is_host(device) ? result : empty(dtype, result.shape());
  const std::uint64_t state = random_bits(seed ? *seed : next_seed(), 0);
  runtime::visit_element(dtype, [&]<class T>(T) { fill<T>(host.mutable_data(), host.size(), state); });
  if (!runtime::is_host(device)) copy(host, result, stream);
  return result;
}

}  // namespace ricci
