// Ways to multiply the tiles of a product in shared memory.
//
// The tile's axes fall into four groups, each numbered by a walk: Batch, M (the left factor's), N (the right
// factor's) and K (summed). An engine gives a thread `rows` by `columns` sums of one batch entry. Together the
// threads have `all_rows` by `all_columns`; those past the end of a group are worked on like any other, and never
// stored. The threads that share a row are its `column_members`, and those that share a column its `row_members`.
//
// A problem has Left and Right, Term, whose `step` adds the term of two factors to a sum, and `in_sum`. That is false
// for points by which a tile overhangs the sum, unless the zeros that are read there add nothing.
#pragma once

#include "box_copy.cuh"

namespace ricci {

/// The offsets in bytes of some points of an operand's shared tile.
template <class Operand, int Size, class PointOf>
RICCI_DEVICE Vector<unsigned, Size> shared_offsets(PointOf point_of) {
  Vector<unsigned, Size> offsets;
  RICCI_UNROLL
  for (int i = 0; i < Size; ++i) offsets[i] = Operand::shared(point_of(i)) * sizeof(typename Operand::Element);
  return offsets;
}

/// The tiles of both factors for one step of the sum.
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
  for (Count k = 0; k < Problem::K::size; ++k) {
    const Point depth = Problem::K::at(k);
    if (!Problem::in_sum(locate(step.arguments, step.corner + depth))) continue;
    decltype(Right::factor({})) right[Engine::columns];
    RICCI_UNROLL
    for (int j = 0; j < Engine::columns; ++j) {
      right[j] = Right::factor(shared_tile<Right>(stage + columns[j])[Right::shared(depth)]);
    }
    RICCI_UNROLL
    for (int i = 0; i < Engine::rows; ++i) {
      const auto left = Left::factor(shared_tile<Left>(stage + rows[i])[Left::shared(depth)]);
      RICCI_UNROLL
      for (int j = 0; j < Engine::columns; ++j) {
        sums[i][j] = Problem::Term::step(step.arguments, sums[i][j], left, right[j]);
      }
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

  RICCI_DEVICE Point row_point(int i) const { return nearest<typename Problem::M, RowThreads>(i * RowThreads, row(0)); }
  RICCI_DEVICE Point column_point(int j) const {
    return nearest<typename Problem::N, ColumnThreads>(j * ColumnThreads, column(0));
  }

  RICCI_DEVICE void multiply(typename Problem::Term::Value (&sums)[rows][columns], const Step& step) const {
    constexpr bool is_short = rows * columns * Problem::K::size <= 256;
    multiply_plainly<Problem, is_short ? 256 : 4>(*this, sums, step);
  }
};

}  // namespace ricci
