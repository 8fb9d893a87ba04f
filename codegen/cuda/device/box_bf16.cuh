// The box family's engine for two factors in bf16, which the tensor cores take as they are.
//
// Each factor says by `has_pairs` whether an even depth and the next one share an aligned word of its image.
#pragma once

#include "box_engines.cuh"

namespace ricci {

/// The rows of the left factor, or the columns of the right one, that a lane reads. The lanes of a quad read the same
/// lines, at eight neighbouring depths.
template <class Operand, class Depth, int Lines>
class PairReader {
 public:
  template <class PointOf>
  RICCI_DEVICE PairReader(char* stage, Count place, PointOf point_of)
      : stage_(stage), first_(2 * place), offsets_(shared_offsets<Operand, Lines>(point_of)) {}

  /// The lane's two elements of a line, among the eight from depth `k` on; zeros past the end.
  RICCI_DEVICE u32 pair(int line, Count k) const {
    if constexpr (Operand::has_pairs) {
      return word<u32>(line, k, first_);
    } else {
      return word<u16>(line, k, first_) | u32{word<u16>(line, k, first_ + 1)} << 16;
    }
  }

 private:
  template <class Word>
  RICCI_DEVICE Word word(int line, Count k, Count place) const {
    if (Depth::size % 16 != 0 && k + place >= Depth::size) return 0;
    const Index depth = Operand::shared(nearest<Depth, 8>(k, place));
    return *reinterpret_cast<const Word*>(image<Operand>(stage_ + offsets_[line]) + depth);
  }

  char* stage_;
  Count first_;
  Vector<unsigned, Lines> offsets_;
};

template <class Problem, int RowWarps, int ColumnWarps, int RowTiles, int ColumnTiles>
struct Bf16Engine : WarpGrid<Problem, RowWarps, ColumnWarps, RowTiles, ColumnTiles> {
  using Depth = typename Problem::Depth;

  RICCI_DEVICE void multiply(f32 (&sums)[2 * RowTiles][2 * ColumnTiles], const Step& step) const {
    const Point entry = nearest<typename Problem::Batch>(this->batch());
    const PairReader<typename Problem::Left, Depth, 2 * RowTiles> left(
        step.stage, this->place(), [&](int i) { return entry + this->row_point(i); });
    const PairReader<typename Problem::Right, Depth, ColumnTiles> right(
        step.stage, this->place(), [&](int j) { return entry + this->quad_column_point(j); });

    // The tensor cores round toward zero, so they only sum one stage, which is then added with correct rounding.
    f32 tiles[RowTiles][ColumnTiles][4] = {};
    RICCI_UNROLL
    for (Count k = 0; k < Depth::size; k += 16) {
      u32 b[ColumnTiles][2];
      RICCI_UNROLL
      for (int n = 0; n < 2 * ColumnTiles; ++n) b[n / 2][n % 2] = right.pair(n / 2, k + 8 * (n % 2));
      RICCI_UNROLL
      for (int i = 0; i < RowTiles; ++i) {
        u32 a[4];
        RICCI_UNROLL
        for (int n = 0; n < 4; ++n) a[n] = left.pair(2 * i + n % 2, k + 8 * (n / 2));
        RICCI_UNROLL
        for (int j = 0; j < ColumnTiles; ++j) ptx::mma_bf16(tiles[i][j], a, b[j]);
      }
    }
    RICCI_UNROLL
    for (int i = 0; i < 2 * RowTiles; ++i) {
      RICCI_UNROLL
      for (int j = 0; j < 2 * ColumnTiles; ++j) sums[i][j] += tiles[i / 2][j / 2][i % 2 * 2 + j % 2];
    }
  }
};

}  // namespace ricci
