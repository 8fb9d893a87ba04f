// Ways to multiply the boxes of a product in shared memory.
//
// The box's axes fall into four groups, each numbered by a walk: Batch, Rows (the left factor's), Columns (the right
// factor's) and Depth (summed). An engine gives a thread `rows` by `columns` sums of one batch entry. Together the
// threads have `all_rows` by `all_columns`; those past the end of a group are worked on like any other, and never
// stored. The threads that share a row are its `column_members`, and those that share a column its `row_members`.
//
// A problem has Left and Right, Term, whose `step` adds the term of two factors to a sum, and `in_sum`. That is false
// for points by which a box overhangs the sum, unless the zeros that are read there add nothing.
#pragma once

#include "box_copy.cuh"
#include "split.cuh"

namespace ricci {

/// The offsets in bytes of some points of an operand's image.
template <class Operand, int Size, class PointOf>
RICCI_DEVICE Vector<unsigned, Size> shared_offsets(PointOf point_of) {
  Vector<unsigned, Size> offsets;
  RICCI_UNROLL
  for (int i = 0; i < Size; ++i) offsets[i] = Operand::shared(point_of(i)) * sizeof(typename Operand::Element);
  return offsets;
}

/// The boxes of both factors for one step of the sum.
struct Step {
  const Arguments& arguments;
  char* stage;
  Point corner;  ///< On the summed axes.
};

template <class Problem, class Engine>
using EngineSums = typename Problem::Term::Value[Engine::rows][Engine::columns];

/// Adds the terms of one step to a thread's sums, one by one.
template <class Problem, int Unroll, class Engine>
RICCI_DEVICE void multiply_plainly(Engine engine, EngineSums<Problem, Engine>& sums, const Step& step) {
  char* const stage = step.stage;
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  const Point entry = nearest<typename Problem::Batch>(engine.batch());
  const auto rows = shared_offsets<Left, Engine::rows>([&](int i) { return entry + engine.row_point(i); });
  const auto columns = shared_offsets<Right, Engine::columns>([&](int j) { return entry + engine.column_point(j); });
  RICCI_UNROLL_BY(Unroll)
  for (Count k = 0; k < Problem::Depth::size; ++k) {
    const Point depth = Problem::Depth::at(k);
    if (!Problem::in_sum(step.corner + depth)) continue;
    decltype(Right::factor({})) right[Engine::columns];
    RICCI_UNROLL
    for (int j = 0; j < Engine::columns; ++j) {
      right[j] = Right::factor(image<Right>(stage + columns[j])[Right::shared(depth)]);
    }
    RICCI_UNROLL
    for (int i = 0; i < Engine::rows; ++i) {
      const auto left = Left::factor(image<Left>(stage + rows[i])[Left::shared(depth)]);
      RICCI_UNROLL
      for (int j = 0; j < Engine::columns; ++j)
        sums[i][j] = Problem::Term::step(step.arguments, sums[i][j], left, right[j]);
    }
  }
}

/// Plain arithmetic, for any term in any type. Threads form a grid, and each takes every n-th row and column.
template <class Problem, int RowThreads, int ColumnThreads, int RowsEach, int ColumnsEach>
struct PlainEngine {
  static constexpr int rows = RowsEach;
  static constexpr int columns = ColumnsEach;
  static constexpr Count all_rows = RowThreads * RowsEach;
  static constexpr Count all_columns = ColumnThreads * ColumnsEach;
  static constexpr Count row_members = RowThreads;
  static constexpr Count column_members = ColumnThreads;

  Count thread;

  RICCI_DEVICE Count batch() const { return thread / (RowThreads * ColumnThreads); }
  RICCI_DEVICE Count row(int i) const { return i * RowThreads + thread / ColumnThreads % RowThreads; }
  RICCI_DEVICE Count column(int j) const { return j * ColumnThreads + thread % ColumnThreads; }
  RICCI_DEVICE Count row_member() const { return row(0); }
  RICCI_DEVICE Count column_member() const { return column(0); }

  RICCI_DEVICE Point row_point(int i) const {
    return nearest<typename Problem::Rows, RowThreads>(i * RowThreads, row(0));
  }
  RICCI_DEVICE Point column_point(int j) const {
    return nearest<typename Problem::Columns, ColumnThreads>(j * ColumnThreads, column(0));
  }

  RICCI_DEVICE void multiply(typename Problem::Term::Value (&sums)[rows][columns], const Step& step) const {
    constexpr bool is_short = rows * columns * Problem::Depth::size <= 256;
    multiply_plainly<Problem, is_short ? 256 : 4>(*this, sums, step);
  }
};

/// The rows of the left factor, or the columns of the right one, that a lane reads for mma.sync. The lanes of a quad
/// read the same lines, at four neighbouring depths.
template <class Operand, class Depth, int Lines>
class FragmentReader {
 public:
  template <class PointOf>
  RICCI_DEVICE FragmentReader(char* stage, Count place, PointOf point_of) : stage_(stage), place_(place) {
    offsets_ = shared_offsets<Operand, Lines>([&](int i) { return point_of(i) + Depth::at(separable ? place : 0); });
  }

  /// The pieces of the factor in a line, at depth `k` plus this lane's place in its quad; zeros past the end.
  RICCI_DEVICE Tf32Pieces pieces(int line, Count k) const {
    if (Depth::size % 8 != 0 && k + place_ >= Depth::size) return {};
    const Index depth = Operand::shared(Depth::at(separable ? k : k + place_));
    return split_tf32(Operand::factor(image<Operand>(stage_ + offsets_[line])[depth]));
  }

 private:
  static constexpr bool separable = Depth::has_period(4);

  char* stage_;
  Count place_;
  Vector<unsigned, Lines> offsets_;
};

/// How mma.sync deals out sums. Warps form a grid, and each takes a block of 16x8 tiles.
template <class Problem, int RowWarps, int ColumnWarps, int RowTiles, int ColumnTiles>
struct WarpGrid {
  static constexpr int rows = 2 * RowTiles;
  static constexpr int columns = 2 * ColumnTiles;
  static constexpr Count all_rows = 16 * RowWarps * RowTiles;
  static constexpr Count all_columns = 8 * ColumnWarps * ColumnTiles;
  static constexpr Count row_members = 8 * RowWarps;
  static constexpr Count column_members = 4 * ColumnWarps;

  Count thread;

  RICCI_DEVICE Count quad() const { return thread % 32 / 4; }
  RICCI_DEVICE Count place() const { return thread % 4; }
  RICCI_DEVICE Count first_row() const { return thread / 32 / ColumnWarps % RowWarps * (16 * RowTiles); }
  RICCI_DEVICE Count first_column() const { return thread / 32 % ColumnWarps * (8 * ColumnTiles); }

  RICCI_DEVICE Count batch() const { return thread / 32 / (RowWarps * ColumnWarps); }
  RICCI_DEVICE Count row(int i) const { return first_row() + 8 * i + quad(); }
  RICCI_DEVICE Count column(int j) const { return first_column() + 8 * (j / 2) + 2 * place() + j % 2; }
  RICCI_DEVICE Count row_member() const { return thread / 32 / ColumnWarps % RowWarps * 8 + quad(); }
  RICCI_DEVICE Count column_member() const { return thread / 32 % ColumnWarps * 4 + place(); }

  RICCI_DEVICE Point row_point(int i) const { return nearest<typename Problem::Rows, 8>(first_row() + 8 * i, quad()); }
  RICCI_DEVICE Point column_point(int j) const {
    return nearest<typename Problem::Columns, 2>(column(j - j % 2), j % 2);
  }

  /// The column of the right factor that this lane's quad reads for a tile.
  RICCI_DEVICE Point quad_column_point(int tile) const {
    return nearest<typename Problem::Columns, 8>(first_column() + 8 * tile, quad());
  }
};

/// mma.sync on tf32. With `Split`, both pieces of each factor count; without, the factors are exact in tf32 or may be
/// rounded to it.
template <class Problem, int RowWarps, int ColumnWarps, int RowTiles, int ColumnTiles, bool Split>
struct Tf32Engine : WarpGrid<Problem, RowWarps, ColumnWarps, RowTiles, ColumnTiles> {
  using Depth = typename Problem::Depth;
  using Tiles = f32[RowTiles][ColumnTiles][4];
  static constexpr int rows = 2 * RowTiles;
  static constexpr int columns = 2 * ColumnTiles;

  RICCI_DEVICE void multiply(f32 (&sums)[rows][columns], const Step& step) const {
    // The tensor cores round toward zero, so they only sum one stage, which is then added with correct rounding.
    Tiles tiles = {};
    multiply_pieces(tiles, step.stage);
    if (!all_finite(reinterpret_cast<f32(&)[rows * columns]>(tiles))) {
      multiply_plainly<Problem, 1>(Tf32Engine{late_thread_index()}, sums, step);
      return;
    }
    RICCI_UNROLL
    for (int i = 0; i < rows; ++i) {
      RICCI_UNROLL
      for (int j = 0; j < columns; ++j) {
        sums[i][j] = ptx::fma(tiles[i / 2][j / 2][i % 2 * 2 + j % 2], product_unscale, sums[i][j]);
      }
    }
  }

  RICCI_DEVICE void multiply_pieces(Tiles& tiles, char* stage) const {
    const Point entry = nearest<typename Problem::Batch>(this->batch());
    const FragmentReader<typename Problem::Left, Depth, rows> left(stage, this->place(),
                                                                   [&](int i) { return entry + this->row_point(i); });
    const FragmentReader<typename Problem::Right, Depth, ColumnTiles> right(
        stage, this->place(), [&](int j) { return entry + this->quad_column_point(j); });
    RICCI_ROLLED
    for (Count k = 0; k < Depth::size; k += 8) {
      Tf32Pieces b[ColumnTiles][2];
      RICCI_UNROLL
      for (int n = 0; n < 2 * ColumnTiles; ++n) b[n / 2][n % 2] = right.pieces(n / 2, k + 4 * (n % 2));
      RICCI_UNROLL
      for (int i = 0; i < RowTiles; ++i) {
        Tf32Pieces a[4];
        RICCI_UNROLL
        for (int n = 0; n < 4; ++n) a[n] = left.pieces(2 * i + n % 2, k + 4 * (n / 2));
        RICCI_UNROLL
        for (int j = 0; j < ColumnTiles; ++j) multiply_tile(tiles[i][j], a, b[j]);
      }
    }
  }

  RICCI_DEVICE static void multiply_tile(f32 (&tile)[4], const Tf32Pieces (&a)[4], const Tf32Pieces (&b)[2]) {
    if constexpr (Split) {
      ptx::mma_tf32(tile, {a[0].low, a[1].low, a[2].low, a[3].low}, {b[0].high, b[1].high});
      ptx::mma_tf32(tile, {a[0].high, a[1].high, a[2].high, a[3].high}, {b[0].low, b[1].low});
    }
    ptx::mma_tf32(tile, {a[0].high, a[1].high, a[2].high, a[3].high}, {b[0].high, b[1].high});
  }
};

}  // namespace ricci
