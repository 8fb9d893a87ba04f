// How each type is multiplied with mma.sync. A *unit* adds the product of a 16-row and an 8-column fragment to a tile.
//
// A lane holds four words of the left fragment, two of the right one, and four sums. A unit has:
//   Sum, Word       their types
//   packing         the elements in a word, which lie at neighbouring depths; a fragment is 8 words deep
//   word            makes one of a factor, unless it is packed
//   multiply        makes one of its `passes` over a tile; the smallest terms come first
//   sums_in_place   false if the tensor cores, which round toward zero, may only sum a few terms by themselves
//   is_scaled       whether it multiplies the pieces of split.cuh, whose sums must be checked and scaled back
#pragma once

#include "split.cuh"

namespace ricci {

/// With `Split`, both pieces of each factor count; without, the factors are exact in tf32 or may be rounded to it.
template <bool Split>
struct Tf32Unit {
  using Sum = f32;
  using Word = Tf32Pieces;
  static constexpr int packing = 1;
  static constexpr int passes = Split ? 3 : 1;
  static constexpr bool sums_in_place = false;
  static constexpr bool is_scaled = true;

  RICCI_DEVICE static Word word(f32 factor) { return split_tf32(factor); }
  RICCI_DEVICE static Word negated(Word word) { return {-word.high, -word.low}; }

  RICCI_DEVICE static void multiply(Sum (&tile)[4], const Word (&a)[4], const Word (&b)[2], int pass) {
    const auto left = [&](int i) { return Split && pass == 0 ? a[i].low : a[i].high; };
    const auto right = [&](int i) { return Split && pass == 1 ? b[i].low : b[i].high; };
    ptx::mma_tf32(tile, {left(0), left(1), left(2), left(3)}, {right(0), right(1)});
  }
};

/// Two factors of f16, or two of bf16, as they are.
template <class Element, bool InPlace>
struct HalfUnit {
  using Sum = f32;
  using Word = u32;
  static constexpr int packing = 2;
  static constexpr int passes = 1;
  static constexpr bool sums_in_place = InPlace;
  static constexpr bool is_scaled = false;

  RICCI_DEVICE static void multiply(Sum (&tile)[4], const Word (&a)[4], const Word (&b)[2], int /*pass*/) {
    if constexpr (is_same<Element, f16>) {
      ptx::mma_f16(tile, a, b);
    } else {
      ptx::mma_bf16(tile, a, b);
    }
  }
};

/// In f64 the tensor cores round as multiply-adds do. Before sm_90 one instruction has only 8 `Rows`, and half the
/// depth.
template <int Rows>
struct F64Unit {
  using Sum = f64;
  using Word = f64;
  static constexpr int packing = 1;
  static constexpr int passes = 1;
  static constexpr bool sums_in_place = true;
  static constexpr bool is_scaled = false;

  RICCI_DEVICE static Word word(f64 factor) { return factor; }
  RICCI_DEVICE static Word negated(Word word) { return -word; }

  RICCI_DEVICE static void multiply(Sum (&tile)[4], const Word (&a)[4], const Word (&b)[2], int /*pass*/) {
    if constexpr (Rows == 16) {
      ptx::mma_f64(tile, a, b);
    } else {
      RICCI_UNROLL
      for (int n = 0; n < 4; ++n) ptx::mma_f64_8x8x4(tile[n % 2 * 2], tile[n % 2 * 2 + 1], a[n], b[n / 2]);
    }
  }
};

/// Complex sums from four products of parts, or from two if one factor is real.
template <class Part, bool LeftIsComplex, bool RightIsComplex>
struct ComplexUnit {
  using Sum = Complex<typename Part::Sum>;
  using Word = Complex<typename Part::Word>;
  static constexpr int packing = 1;
  static constexpr int passes = 1;
  static constexpr bool sums_in_place = Part::sums_in_place;
  static constexpr bool is_scaled = Part::is_scaled;

  RICCI_DEVICE static Word word(Sum factor) { return {Part::word(factor.real), Part::word(factor.imag)}; }

  RICCI_DEVICE static void multiply(Sum (&tile)[4], const Word (&a)[4], const Word (&b)[2], int /*pass*/) {
    using Piece = typename Part::Word;
    const Piece a_real[4] = {a[0].real, a[1].real, a[2].real, a[3].real};
    const Piece a_imag[4] = {a[0].imag, a[1].imag, a[2].imag, a[3].imag};
    const Piece b_real[2] = {b[0].real, b[1].real};
    const Piece b_imag[2] = {b[0].imag, b[1].imag};
    const Piece b_negated[2] = {Part::negated(b[0].imag), Part::negated(b[1].imag)};

    // Each part sums twice as many terms as a real tile does. Pieces therefore start afresh with every fragment.
    constexpr bool starts_afresh = Part::passes > 1;
    typename Part::Sum real[4] = {};
    typename Part::Sum imag[4] = {};
    RICCI_UNROLL
    for (int i = 0; i < 4 && !starts_afresh; ++i) {
      real[i] = tile[i].real;
      imag[i] = tile[i].imag;
    }
    RICCI_UNROLL
    for (int pass = 0; pass < Part::passes; ++pass) {
      Part::multiply(real, a_real, b_real, pass);
      if constexpr (RightIsComplex) Part::multiply(imag, a_real, b_imag, pass);
      if constexpr (LeftIsComplex && RightIsComplex) Part::multiply(real, a_imag, b_negated, pass);
      if constexpr (LeftIsComplex) Part::multiply(imag, a_imag, b_real, pass);
    }
    RICCI_UNROLL
    for (int i = 0; i < 4; ++i) tile[i] = starts_afresh ? add(tile[i], {real[i], imag[i]}) : Sum{real[i], imag[i]};
  }
};

/// In f64 the registers of a fragment must be neighbours, and taking each factor apart would cost ten moves for every
/// mma. So a right factor's parts stand in for a lane's two depths, and a sum's for its two rows.
template <int Rows>
struct ComplexUnit<F64Unit<Rows>, true, true> {
  using Sum = c128;
  using Word = c128;
  static constexpr int packing = 1;
  static constexpr int passes = 1;
  static constexpr bool sums_in_place = true;
  static constexpr bool is_scaled = false;

  RICCI_DEVICE static Word word(c128 factor) { return factor; }

  /// If ptxas knew that a fragment holds a value twice, it would build that fragment anew for each mma.
  RICCI_DEVICE static f64 copy_of(f64 value, bool negates) {
    const u64 zero = ptx::opaque_zero();
    return ptx::double_from_bits(ptx::bits_of(value) ^ (zero << 32 | zero) ^ (negates ? u64{1} << 63 : 0));
  }

  RICCI_DEVICE static void multiply(Sum (&tile)[4], const Word (&a)[4], const Word (&b)[2], int pass) {
    RICCI_UNROLL
    for (int i = 0; i < 4; ++i) {
      Sum& first = tile[i % 2 * 2];
      Sum& second = tile[i % 2 * 2 + 1];
      f64 parts[4] = {first.real, second.real, first.imag, second.imag};
      F64Unit<Rows>::multiply(parts, {a[i].real, a[i].imag, copy_of(a[i].imag, true), copy_of(a[i].real, false)},
                              {b[i / 2].real, b[i / 2].imag}, pass);
      first = {parts[0], parts[2]};
      second = {parts[1], parts[3]};
    }
  }
};

}  // namespace ricci
