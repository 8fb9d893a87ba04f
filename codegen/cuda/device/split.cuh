// Products of f32 on the tensor cores, by splitting each factor into pieces that they multiply exactly.
//
// The pieces are scaled up by 2^24, which makes every piece of every nonzero f32 a normal number, so tiny values lose
// nothing. An infinity, a NaN, or a value that the scaling overflows leaves a sum that is not finite. The caller checks
// its sums for that, and works them out again with plain multiply-adds.
#pragma once

#include "scalar.cuh"

namespace ricci {

constexpr f32 piece_scale = 0x1p24F;

/// Turns a sum of products of pieces back into a sum of products of factors.
constexpr f32 product_unscale = 0x1p-48F;

RICCI_DEVICE f32 add_unscaled(f32 total, f32 sum) { return ptx::fma(sum, product_unscale, total); }

RICCI_DEVICE c64 add_unscaled(c64 total, c64 sum) {
  return {add_unscaled(total.real, sum.real), add_unscaled(total.imag, sum.imag)};
}

struct Tf32Pieces {
  f32 high;
  f32 low;
};

/// Veltkamp's splitting: adding 2^13 times the value pushes its last 13 bits out of the significand.
RICCI_DEVICE Tf32Pieces split_tf32(f32 value) {
  const f32 shifted = ptx::rounded_product(value, piece_scale * 0x2001p0F);
  const f32 high = ptx::fma(value, -piece_scale * 0x2000p0F, shifted);
  return {high, ptx::fma(value, piece_scale, -high)};
}

constexpr int bf16_pieces = 3;

/// Calls `take(piece, pair)` with each piece of two values, largest first. The three pieces hold all 24 bits.
template <class Take>
RICCI_DEVICE void split_bf16(f32 first, f32 second, Take take) {
  first = ptx::rounded_product(first, piece_scale);
  second = ptx::rounded_product(second, piece_scale);
  RICCI_UNROLL
  for (int piece = 0; piece < bf16_pieces; ++piece) {
    const u32 pair = rounded_pair<bf16>(first, second);
    take(piece, pair);
    first -= ptx::float_from_bits(pair << 16);
    second -= ptx::float_from_bits(pair & 0xffff0000U);
  }
}

/// Whether every one of the sums of every lane of the warp is finite.
template <int Size>
RICCI_DEVICE bool all_finite(const f32 (&sums)[Size]) {
  f32 zeros[2] = {};  // Two chains of dependent instructions take half as long.
  RICCI_UNROLL
  for (int i = 0; i < Size; ++i) zeros[i % 2] = ptx::fma(sums[i], 0, zeros[i % 2]);
  return !ptx::any_lane(zeros[0] != zeros[1]);
}

}  // namespace ricci
