// What the gemm family does with a job's sums: checks them, and stores them.
#pragma once

#include "gemm_feeder.cuh"

namespace ricci {

/// A thread's sums, as wgmma holds them: the rows of one square after another.
template <class Problem>
using Sums = f32[Problem::tile_columns / 2];

/// A job's sums from the tensors themselves, for values that splitting cannot take.
template <class Problem>
RICCI_DEVICE void sum_plainly(Sums<Problem>& sums, const Arguments& arguments, const Job<Problem>& job) {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  constexpr int columns = Problem::tile_columns / 4;
  const Count thread = late_thread_index();
  Index row_offsets[2];
  Index column_offsets[columns];
  RICCI_UNROLL
  for (int i = 0; i < 2; ++i) {
    row_offsets[i] = Left::offset(nearest<typename Problem::Rows>(job.first_row + square_row(thread) + i));
  }
  RICCI_UNROLL
  for (int j = 0; j < columns; ++j) {
    const Count pair = job.column_tile * Problem::tile_columns + j / 2 * 8 + square_column(thread);
    column_offsets[j] = Right::offset(nearest<typename Problem::Columns, 2>(pair, j % 2));
  }
  RICCI_UNROLL
  for (f32& sum : sums) sum = 0;

  RICCI_ROLLED
  for (Count k = job.step * step_depth; k < smaller(job.end_step * step_depth, Problem::Depth::size); ++k) {
    const Point shared = Problem::Batch::at(job.batch) + Problem::Depth::at(k);
    const f32* left = Left::data(arguments) + Left::offset(shared);
    const auto* right = Right::data(arguments) + Right::offset(shared);
    RICCI_UNROLL
    for (int j = 0; j < columns; ++j) {
      const f32 factor = Right::factor(right[column_offsets[j]]);
      RICCI_UNROLL
      for (int i = 0; i < 2; ++i) {
        f32& sum = sums[j / 2 * 4 + i * 2 + j % 2];
        sum = ptx::fma(left[row_offsets[i]], factor, sum);
      }
    }
  }
}

/// Stores the warp's rows of a tile through a slab that is not in use.
template <class Problem>
RICCI_DEVICE void store_tile(const Sums<Problem>& sums, const Arguments& arguments, const Job<Problem>& job,
                             char* memory) {
  using Output = typename Problem::Output;
  static_assert(Problem::tile_columns % slab_columns == 0);
  const Slab<Output> slab(memory, late_thread_index());
  auto* const entry =
      Output::data(arguments) + job.split * Problem::split_stride + Output::offset(Problem::Batch::at(job.batch));
  RICCI_UNROLL
  for (int part = 0; part < Problem::tile_columns / slab_columns; ++part) {
    RICCI_UNROLL
    for (int square = 0; square < slab_columns / 8; ++square) {
      const f32* values = sums + part * slab_columns / 2 + 4 * square;
      slab.write(square, {{{values[0], values[1]}, {values[2], values[3]}}});
    }
    ptx::sync_warp();
    RICCI_UNROLL_BY(4)
    for (int round = 0; round < Slab<Output>::rounds; ++round) {
      const auto values = *reinterpret_cast<const Vector<f32, Output::width, 4 * Output::width>*>(slab.access(round));
      const Count row = job.first_row + slab.row(round);
      const Count column = job.column_tile * Problem::tile_columns + part * slab_columns + slab.column(round);
      const Index offset = Output::offset(Problem::Rows::at(row)) + Output::offset(Problem::Columns::at(column));
      if (row < Problem::Rows::size && column < Problem::Columns::size) {
        write<Output, Output::width>(entry + offset, [&](int i) { return Problem::finish(values[i]); });
      }
    }
    ptx::sync_warp();
  }
}

}  // namespace ricci
