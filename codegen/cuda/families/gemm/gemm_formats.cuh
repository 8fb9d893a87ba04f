// The forms in which the gemm family feeds factors to wgmma, and the packed layout of each.
//
// The tensor cores know only real numbers. A complex left factor counts as twice the depth, and a complex sum as twice
// the columns, so a product's sizes in *reals* may differ from those in elements.
//
// A *slice* is the depth of one wgmma: 32 bytes of a piece, in two *chunks*. A format has:
//   Piece, pieces   what a real is cut into; a piece in f32 holds tf32
//   factors         what wgmma calls the pieces
//   slices          in a step
//   encode          calls `take(piece, word, bits)` with each of the 8 words of each piece of a slice's reals
#pragma once

#include "operand.cuh"
#include "pipeline.cuh"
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
  static constexpr auto factors = factors_in<Piece>;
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
  static constexpr auto factors = ptx::Factors::tf32;
  static constexpr int pieces = 1;
  static constexpr int slices = 4;

  template <class Take>
  RICCI_DEVICE static void encode(const f32 (&reals)[8], Take take) {
    RICCI_UNROLL
    for (int i = 0; i < slice_words; ++i) take(0, i % 2 * 4 + i / 2, ptx::f32_to_tf32(reals[i]));
  }
};

/// Values that are exact in a 16-bit float.
template <class Half, int Slices = 4>
struct HalfFormat {
  using Piece = Half;
  static constexpr auto factors = factors_in<Piece>;
  static constexpr int pieces = 1;
  static constexpr int slices = Slices;

  template <class Take>
  RICCI_DEVICE static void encode(const f32 (&reals)[16], Take take) {
    RICCI_UNROLL
    for (int word = 0; word < slice_words; ++word) {
      take(0, word, rounded_pair<Half>(reals[2 * word], reals[2 * word + 1]));
    }
  }
};

/// Integers of 8 bits, whose sums are i32.
template <ptx::Factors Type>
struct ByteFormat {
  using Piece = u8;
  static constexpr auto factors = Type;
  static constexpr int pieces = 1;
  static constexpr int slices = 4;

  template <class Take>
  RICCI_DEVICE static void encode(const i32 (&values)[32], Take take) {
    RICCI_UNROLL
    for (int word = 0; word < slice_words; ++word) {
      u32 bits = 0;
      RICCI_UNROLL
      for (int i = 0; i < 4; ++i) bits |= (static_cast<u32>(values[4 * word + i]) & 0xff) << 8 * i;
      take(0, word, bits);
    }
  }
};

/// What a format's reals, and their sums, are held in.
template <class Format>
using Real = Either<is_same<typename Format::Piece, u8>, i32, f32>;

/// f32 with 11 of its bits in each piece, once each line of a factor is scaled to fit the range of f16.
template <int Pieces>
struct ScaledFormat {
  using Piece = f16;
  static constexpr auto factors = factors_in<Piece>;
  static constexpr int pieces = Pieces;
  static constexpr int slices = 4 / Pieces;

  /// The power of two that puts a line's largest magnitude between 2^14 and 2^15, or as near as its inverse allows.
  RICCI_DEVICE static f32 scale(f32 peak) { return power_of_two(14 - exponent_of(peak)); }
  RICCI_DEVICE static f32 unscale(f32 peak) { return power_of_two(exponent_of(peak) - 14); }

  template <class Take>
  RICCI_DEVICE static void encode(const f32 (&reals)[16], Take take) {
    HalfFormat<f16>::encode(reals, take);
    if constexpr (Pieces == 2) {
      f32 rests[16];
      RICCI_UNROLL
      for (int i = 0; i < 16; ++i) rests[i] = reals[i] - cast<f32>(cast<f16>(reals[i]));
      HalfFormat<f16>::encode(rests, [&](int /*piece*/, int word, u32 bits) { take(1, word, bits); });
    }
  }

 private:
  RICCI_DEVICE static f32 power_of_two(int exponent) { return ptx::float_from_bits((exponent + 127) << 23); }

  RICCI_DEVICE static int exponent_of(f32 peak) {
    const int exponent = static_cast<int>(ptx::bits_of(peak) >> 23 & 0xff) - 127;
    return exponent < -112 ? -112 : exponent;
  }
};

template <class Format>
concept Scaled = requires { Format::scale(f32{}); };

/// The largest magnitude in a line of a factor, or in its last line. `peaks` has one for each line of each entry.
RICCI_DEVICE f32 peak_of(const u8* peaks, Count lines, Count batch, Count line) {
  return reinterpret_cast<const f32*>(peaks)[batch * lines + smaller(line, lines - 1)];
}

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
