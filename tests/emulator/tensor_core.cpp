#include "tests/emulator/tensor_core.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

// The loops below have no branches, so that they vectorise; this gives them wide vectors where the host has them.
#if defined(__x86_64__) && !defined(__clang__)
#define RICCI_WIDE_VECTORS [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define RICCI_WIDE_VECTORS
#endif

namespace ricci::emulator {
namespace {

constexpr int kept_bits = 23 + 2;
constexpr int exponent_of_zero = -400;  // Puts a product with a zero factor below every other.

/// Each value as mantissa * 2^exponent. Subnormals have mantissas below 1, and values that are not finite count as 0.
template <std::size_t Rows, std::size_t Columns>
struct Unpacked {
  Matrix<Rows, Columns> mantissas;
  Matrix<Rows, Columns, int> exponents;
  int not_finite = 0;

  explicit Unpacked(const Matrix<Rows, Columns>& values) {
    for (std::size_t row = 0; row < Rows; ++row) {
      for (std::size_t column = 0; column < Columns; ++column) {
        const int bits = std::bit_cast<int>(values[row][column]);
        const int biased = bits >> 23 & 0xff;
        const int digits = biased == 0xff ? 0 : (bits & 0x7fffff) | std::min(biased, 1) << 23;
        mantissas[row][column] = static_cast<float>(bits < 0 ? -digits : digits) * 0x1p-23F;
        exponents[row][column] = digits == 0 ? exponent_of_zero : std::max(biased, 1) - 127;
        not_finite |= static_cast<int>(biased == 0xff);
      }
    }
  }
};

/// The whole part of mantissa * 2^shift, for a mantissa below 4.
int align(float mantissa, int shift) {
  return static_cast<int>(mantissa * std::bit_cast<float>((std::max(shift, -2) + 127) << 23));
}

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<std::int64_t>(exponent + 1023) << 52); }

/// Values from 2^128 on become infinite.
float round_toward_zero(double value) {
  if (std::abs(value) < std::numeric_limits<float>::min()) {
    return static_cast<float>(static_cast<int>(value * 0x1p149) * 0x1p-149);
  }
  constexpr std::uint64_t dropped_bits = (std::uint64_t{1} << (52 - 23)) - 1;
  return static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & ~dropped_bits));
}

template <std::size_t K>
void add_finite_terms(const Unpacked<16, K>& a, const Unpacked<K, 8>& b, const Unpacked<16, 8>& c, SumTile& sums) {
  for (std::size_t row = 0; row < 16; ++row) {
    std::array<int, 8> units{};  // The exponent of the last bit that is kept.
    std::array<int, 8> products{};
    std::array<int, 8> previous{};
    for (std::size_t column = 0; column < 8; ++column) {
      int largest = c.exponents[row][column];
      for (std::size_t k = 0; k < K; ++k) largest = std::max(largest, a.exponents[row][k] + b.exponents[k][column]);
      const int unit = largest - kept_bits;
      int sum = 0;
      for (std::size_t k = 0; k < K; ++k) {
        sum += align(a.mantissas[row][k] * b.mantissas[k][column], a.exponents[row][k] + b.exponents[k][column] - unit);
      }
      units[column] = unit;
      products[column] = sum;
      previous[column] = align(c.mantissas[row][column], c.exponents[row][column] - unit);
    }
    for (std::size_t column = 0; column < 8; ++column) {
      const double total = static_cast<double>(products[column]) + previous[column];
      sums[row][column] = round_toward_zero(total * power_of_two(units[column]));
    }
  }
}

/// Infinities and NaNs propagate as in IEEE arithmetic. Finite terms cannot overflow a double.
template <std::size_t K>
void propagate_specials(const Matrix<16, K>& a, const Matrix<K, 8>& b, const SumTile& c, SumTile& sums) {
  for (std::size_t row = 0; row < 16; ++row) {
    for (std::size_t column = 0; column < 8; ++column) {
      double sum = c[row][column];
      for (std::size_t k = 0; k < K; ++k) sum += static_cast<double>(a[row][k]) * b[k][column];
      if (!std::isfinite(sum)) sums[row][column] = static_cast<float>(sum);
    }
  }
}

template <std::size_t K>
void multiply_add_tile(const Matrix<16, K>& a, const Matrix<K, 8>& b, SumTile& sums) {
  const SumTile c = sums;
  const Unpacked<16, K> left(a);
  const Unpacked<K, 8> right(b);
  const Unpacked<16, 8> previous(c);
  add_finite_terms(left, right, previous, sums);
  if ((left.not_finite | right.not_finite | previous.not_finite) != 0) propagate_specials(a, b, c, sums);
}

}  // namespace

RICCI_WIDE_VECTORS void multiply_add(const Matrix<16, 8>& a, const Matrix<8, 8>& b, SumTile& sums) {
  multiply_add_tile(a, b, sums);
}

RICCI_WIDE_VECTORS void multiply_add(const Matrix<16, 16>& a, const Matrix<16, 8>& b, SumTile& sums) {
  multiply_add_tile(a, b, sums);
}

}  // namespace ricci::emulator
