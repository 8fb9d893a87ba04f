// The forms in which the gemm family feeds factors to wgmma, and the packed layout of each.
//
// The tensor cores know only real numbers. A complex left factor counts as twice the depth, and a complex sum as twice
// the columns, so a product's sizes in *reals* may differ from those in elements.
//
// A *slice* is the depth of one wgmma: 32 bytes of a piece, in two *chunks*. A format has:
//   Piece, pieces   what a real is cut into; a piece in f32 holds tf32
//   slices          in a step
//   encode          calls `take(piece, word, bits)` with each of the 8 words of each piece of a slice's reals
#pragma once

#include "operand.cuh"
#include "split.cuh"

namespace ricci {

template <class T>
constexpr int reals_in = is_complex<T> ? 2 : 1;

constexpr int slice_words = 8;

template <class Format>
constexpr int slice_reals = slice_words * sizeof(u32) / sizeof(typename Format::Piece);

/// f32 with all its bits.
struct SplitFormat {
  using Piece = bf16;
  static constexpr int pieces = bf16_pieces;
  static constexpr int slices = 2;

  template <class Take>
  RICCI_DEVICE static void encode(const f32 (&reals)[16], Take take) {
    RICCI_UNROLL
    for (int word = 0; word < slice_words; ++word) {
      split_bf16(reals[2 * word], reals[2 * word + 1], [&](int piece, u32 pair) { take(piece, word, pair); });
    }
  }
};

/// f32 rounded to tf32. The even reals come first, so that the two which a lane feeds to wgmma are neighbours.
struct Tf32Format {
  using Piece = f32;
  static constexpr int pieces = 1;
  static constexpr int slices = 4;

  template <class Take>
  RICCI_DEVICE static void encode(const f32 (&reals)[8], Take take) {
    RICCI_UNROLL
    for (int i = 0; i < slice_words; ++i) take(0, i % 2 * 4 + i / 2, ptx::f32_to_tf32(reals[i]));
  }
};

/// Values that are exact in a 16-bit float.
template <class Half>
struct HalfFormat {
  using Piece = Half;
  static constexpr int pieces = 1;
  static constexpr int slices = 4;

  template <class Take>
  RICCI_DEVICE static void encode(const f32 (&reals)[16], Take take) {
    RICCI_UNROLL
    for (int word = 0; word < slice_words; ++word) {
      take(0, word, cast<Half>(reals[2 * word]).bits | u32{cast<Half>(reals[2 * word + 1]).bits} << 16);
    }
  }
};

/// A packed factor is [batch][tile][step][piece][chunk][line][16 bytes], so a step of a tile is one bulk copy and
/// arrives as the tensor cores read it. Padding holds zeros.
template <class Format, int Lines>
struct Packing {
  static constexpr int chunk_bytes = 16 * Lines;
  static constexpr int slice_bytes = 2 * chunk_bytes;
  static constexpr int piece_bytes = Format::slices * slice_bytes;
  static constexpr int step_bytes = Format::pieces * piece_bytes;

  /// `tile` counts through all entries of the batch.
  RICCI_DEVICE static u64 offset(u64 tile, Count steps, Count step) { return (tile * steps + step) * step_bytes; }
};

}  // namespace ricci
