#pragma once

#include "scalar.cuh"

namespace ricci {

/// Keeps a row of weights in the range of f16: they are multiplied by the power of two that brings the largest so far
/// to between 2^14 and 2^15.
struct RowScale {
  using Value = f32;
  RICCI_DEVICE static f32 combine(f32 a, f32 b) { return ptx::max(a, b); }

  f32 top;
  f32 repair;  ///< What the sums must be multiplied by, after the last move.

  /// What a scaled 1 stands for.
  RICCI_DEVICE f32 unit() const { return ptx::float_from_bits(exponent_bits() - (14U << 23)); }

  /// Takes in the largest of some new weights, and returns their factor. The earlier ones have meanwhile been found to
  /// count only `shrinking` times as much.
  RICCI_DEVICE f32 move(f32 largest, f32 shrinking) {
    const f32 before = unit();
    top = ptx::max(top * shrinking, largest);
    const f32 factor = ptx::float_from_bits(((254U + 14) << 23) - exponent_bits());
    repair = shrinking * factor * before;
    return factor;
  }

 private:
  /// Both a unit and its reciprocal are normal numbers.
  RICCI_DEVICE u32 exponent_bits() const { return ptx::bits_of(ptx::max(top, 0x1p-110F)) & 0x7f800000; }
};

}  // namespace ricci
