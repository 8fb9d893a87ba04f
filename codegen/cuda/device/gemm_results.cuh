// The two ways in which the gemm family stores a tile.
#pragma once

#include "gemm_pipeline.cuh"

namespace ricci {

/// A thread's sums, as wgmma holds them: the rows of one square after another.
template <class Problem>
using Sums = f32[Problem::tile_columns / 2];

/// The batch entry of the output, or of a split's copy of it, that a job writes.
template <class Problem>
RICCI_DEVICE auto* output_of(const Arguments& arguments, const Job<Problem>& job) {
  using Output = typename Problem::Output;
  return Output::data(arguments) + job.split * Problem::split_stride + Output::offset(Problem::Batch::at(job.batch));
}

/// Works out and stores the warp's rows of a tile from the tensors themselves, for values that splitting cannot take.
/// A lane takes 4 by 4 elements of each slab.
template <class Problem>
RICCI_DEVICE void store_plainly(const Arguments& arguments, const Job<Problem>& job) {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  using Rows = typename Problem::Rows;
  using Columns = typename Problem::Columns;
  const Count lane = late_thread_index() % 32;
  const Count row = job.first_row + lane / 8 * 4;
  RICCI_ROLLED
  for (Count part = 0; part < Problem::tile_columns; part += slab_columns) {
    const Count column = job.column_tile * Problem::tile_columns + part + lane % 8 * 4;
    f32 sums[4][4] = {};
    RICCI_ROLLED
    for (Count k = job.first_step * step_depth; k < smaller(job.end_step * step_depth, Problem::Depth::size); ++k) {
      const Point shared = Problem::Batch::at(job.batch) + Problem::Depth::at(k);
      f32 left[4];
      f32 right[4];
      RICCI_UNROLL
      for (int i = 0; i < 4; ++i) {
        left[i] = Left::data(arguments)[Left::offset(shared + nearest<Rows, 4>(row, i))];
        right[i] = Right::factor(Right::data(arguments)[Right::offset(shared + nearest<Columns, 4>(column, i))]);
      }
      RICCI_UNROLL
      for (int i = 0; i < 16; ++i) sums[i / 4][i % 4] = ptx::fma(left[i / 4], right[i % 4], sums[i / 4][i % 4]);
    }
    RICCI_UNROLL
    for (int i = 0; i < 16; ++i) {
      const Point point = nearest<Rows, 4>(row, i / 4) + nearest<Columns, 4>(column, i % 4);
      if (row + i / 4 < Rows::size && column + i % 4 < Columns::size) {
        output_of(arguments, job)[Problem::Output::offset(point)] = Problem::finish(sums[i / 4][i % 4]);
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
  auto* const entry = output_of(arguments, job);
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
      const Index offset =
          Output::offset(nearest<typename Problem::Rows>(row) + nearest<typename Problem::Columns>(column));
      if (row < Problem::Rows::size && column < Problem::Columns::size) {
        write<Output, Output::width>(entry + offset, [&](int i) { return Problem::finish(values[i]); });
      }
    }
    ptx::sync_warp();
  }
}

}  // namespace ricci
