// The arithmetic of the tensor cores: products are exact; they and the accumulator are aligned to the largest exponent,
// keeping two bits more than f32 has and dropping the rest; their sum is rounded toward zero.
#pragma once

#include <array>
#include <cstddef>

namespace ricci::emulator {

template <std::size_t Rows, std::size_t Columns, class T = float>
using Matrix = std::array<std::array<T, Columns>, Rows>;

using SumTile = Matrix<16, 8>;

// sums += a * b, with one alignment and one rounding for each element. The factors hold tf32 values in the first, and
// bf16 values in the second.
void multiply_add(const Matrix<16, 8>& a, const Matrix<8, 8>& b, SumTile& sums);
void multiply_add(const Matrix<16, 16>& a, const Matrix<16, 8>& b, SumTile& sums);

}  // namespace ricci::emulator
