// The two ways to multiply the boxes of a product in shared memory.
//
// The box's axes fall into four groups, each numbered by a walk: Batch, Rows (the left factor's), Columns (the right
// factor's) and Depth (summed). An engine gives each thread `rows` by `columns` sums of one batch entry. Numbers past
// the end of a group are worked on like any other, and never stored.
#pragma once

#include "box_copy.cuh"
#include "split.cuh"

namespace ricci {

/// Adds the product of one stage to a thread's sums, with a multiply-add for each term.
template <class Problem, class Engine, int Unroll>
RICCI_DEVICE void multiply_plainly(typename Problem::Value (&sums)[Engine::rows][Engine::columns], char* stage) {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  const Point batch = nearest<typename Problem::Batch>(Engine::batch());
  RICCI_UNROLL_BY(Unroll)
  for (Count k = 0; k < Problem::Depth::size; ++k) {
    const Point shared = batch + Problem::Depth::at(k);
    const auto* left = image<Left>(stage) + Left::shared(shared);
    const auto* right = image<Right>(stage) + Right::shared(shared);
    RICCI_UNROLL
    for (int i = 0; i < Engine::rows; ++i) {
      const auto a = Left::factor(left[Left::shared(Engine::row_point(i))]);
      RICCI_UNROLL
      for (int j = 0; j < Engine::columns; ++j) {
        sums[i][j] = multiply_add(a, Right::factor(right[Right::shared(Engine::column_point(j))]), sums[i][j]);
      }
    }
  }
}

/// Plain multiply-adds, in any type. Threads form a grid, and each takes every n-th row and column.
template <class Problem, int RowThreads, int ColumnThreads, int RowsEach, int ColumnsEach>
struct PlainEngine {
  static constexpr int rows = RowsEach;
  static constexpr int columns = ColumnsEach;

  RICCI_DEVICE static Count batch() { return ptx::thread_index() / (RowThreads * ColumnThreads); }
  RICCI_DEVICE static Count row(int i) { return i * RowThreads + ptx::thread_index() / ColumnThreads % RowThreads; }
  RICCI_DEVICE static Count column(int j) { return j * ColumnThreads + ptx::thread_index() % ColumnThreads; }

  RICCI_DEVICE static Point row_point(int i) {
    return nearest<typename Problem::Rows, RowThreads>(i * RowThreads, row(0));
  }
  RICCI_DEVICE static Point column_point(int j) {
    return nearest<typename Problem::Columns, ColumnThreads>(j * ColumnThreads, column(0));
  }

  RICCI_DEVICE static void multiply(typename Problem::Value (&sums)[rows][columns], char* stage) {
    multiply_plainly<Problem, PlainEngine, rows * columns * Problem::Depth::size <= 256 ? 256 : 4>(sums, stage);
  }
};

/// mma.sync on tf32. Warps form a grid, and each takes a block of 16x8 tiles. With `Split`, factors are cut in two
/// pieces; without, they are exact in tf32 or may be rounded to it.
template <class Problem, int RowWarps, int ColumnWarps, int RowTiles, int ColumnTiles, bool Split>
struct TensorEngine {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  using Depth = typename Problem::Depth;
  static constexpr int rows = 2 * RowTiles;
  static constexpr int columns = 2 * ColumnTiles;

  RICCI_DEVICE static Count warp() { return ptx::thread_index() / 32; }
  RICCI_DEVICE static Count quad() { return ptx::thread_index() % 32 / 4; }
  RICCI_DEVICE static Count place() { return ptx::thread_index() % 4; }
  RICCI_DEVICE static Count first_row() { return warp() / ColumnWarps % RowWarps * (16 * RowTiles); }
  RICCI_DEVICE static Count first_column() { return warp() % ColumnWarps * (8 * ColumnTiles); }

  RICCI_DEVICE static Count batch() { return warp() / (RowWarps * ColumnWarps); }
  RICCI_DEVICE static Count row(int i) { return first_row() + 8 * i + quad(); }
  RICCI_DEVICE static Count column(int j) { return first_column() + 8 * (j / 2) + 2 * place() + j % 2; }

  RICCI_DEVICE static Point row_point(int i) { return nearest<typename Problem::Rows, 8>(first_row() + 8 * i, quad()); }
  RICCI_DEVICE static Point column_point(int j) {
    return nearest<typename Problem::Columns, 2>(column(j - j % 2), j % 2);
  }

  RICCI_DEVICE static void multiply(f32 (&sums)[rows][columns], char* stage) {
    // The tensor cores round toward zero, so they only sum one stage, which is then added with correct rounding.
    f32 tiles[RowTiles * ColumnTiles * 4] = {};
    RICCI_UNROLL
    for (Count k = 0; k < Depth::size; k += 8) multiply_step(tiles, stage, k);

    if (!all_finite(tiles)) {
      multiply_plainly<Problem, TensorEngine, 1>(sums, stage);
      return;
    }
    RICCI_UNROLL
    for (int i = 0; i < rows; ++i) {
      RICCI_UNROLL
      for (int j = 0; j < columns; ++j) {
        const f32 sum = tiles[(i / 2 * ColumnTiles + j / 2) * 4 + i % 2 * 2 + j % 2];
        sums[i][j] = ptx::fma(sum, product_unscale, sums[i][j]);
      }
    }
  }

 private:
  /// The pieces of this lane's factor in `line` (a row or a column), at depth `k` plus its place in its quad.
  template <class Operand>
  RICCI_DEVICE static Tf32Pieces pieces(char* stage, Point line, Count k) {
    const Point batch_entry = nearest<typename Problem::Batch>(batch());
    const Index offset = Operand::shared(batch_entry + line) + Operand::shared(nearest<Depth, 4>(k, place()));
    return split_tf32(k + place() < Depth::size ? Operand::factor(image<Operand>(stage)[offset]) : 0);
  }

  RICCI_DEVICE static void multiply_step(f32 (&tiles)[RowTiles * ColumnTiles * 4], char* stage, Count k) {
    f32 right_high[ColumnTiles][2];
    f32 right_low[ColumnTiles][2];
    RICCI_UNROLL
    for (int n = 0; n < 2 * ColumnTiles; ++n) {
      const Point line = nearest<typename Problem::Columns, 8>(first_column() + 8 * (n / 2), quad());
      const Tf32Pieces factor = pieces<Right>(stage, line, k + 4 * (n % 2));
      right_high[n / 2][n % 2] = factor.high;
      right_low[n / 2][n % 2] = factor.low;
    }
    RICCI_UNROLL
    for (int i = 0; i < RowTiles; ++i) {
      f32 high[4];
      f32 low[4];
      RICCI_UNROLL
      for (int n = 0; n < 4; ++n) {
        const Tf32Pieces factor = pieces<Left>(stage, row_point(2 * i + n % 2), k + 4 * (n / 2));
        high[n] = factor.high;
        low[n] = factor.low;
      }
      RICCI_UNROLL
      for (int j = 0; j < ColumnTiles; ++j) {
        auto& tile = reinterpret_cast<f32(&)[4]>(tiles[(i * ColumnTiles + j) * 4]);
        if constexpr (Split) {
          ptx::mma_tf32(tile, low, right_high[j]);
          ptx::mma_tf32(tile, high, right_low[j]);
        }
        ptx::mma_tf32(tile, high, right_high[j]);
      }
    }
  }
};

}  // namespace ricci
