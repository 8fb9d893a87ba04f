// The gemm family: a product in f32 as six products of bf16 pieces on wgmma, with persistent blocks.
//
// A block is two warpgroups. While the tensor cores work for one, the other splits its next slab of the left factor in
// registers and adds its last partial sums to its totals.
//
// A problem has what gemm_tiles.cuh asks for, Output, finish, packed, and:
//   stages   in the ring
//   band     see Job
//   splits   jobs that share a sum; each writes its own copy of the output, `split_stride` after the last
//
// A thread owns two neighbouring rows, and four neighbouring columns of every 16.
#pragma once

#include "gemm_feeder.cuh"

namespace ricci {

template <class Problem>
using Sums = f32[Problem::tile_columns / 2];

/// Where wgmma keeps a thread's sum for one of its two rows and one of its columns.
constexpr int sum_index(int row, int column) { return column / 2 * 4 + row * 2 + column % 2; }

RICCI_DEVICE Count first_row_in_warp() { return ptx::thread_index() % 32 / 4 * 2; }

/// The first of the four columns that hold this thread's `column`.
template <class Problem>
RICCI_DEVICE Count column_run(const Job<Problem>& job, int column) {
  return job.column_tile * Problem::tile_columns + column / 4 * 16 + ptx::thread_index() % 4 * 4;
}

template <class Problem>
RICCI_DEVICE Point column_point(const Job<Problem>& job, int column) {
  return nearest<typename Problem::Columns, 4>(column_run(job, column), column % 4);
}

/// The left operands of wgmma for one step: by piece, then by half of the step.
using Fragments = u32[bf16_pieces][2][4];

template <class Problem>
RICCI_DEVICE void split_slab(Fragments& fragments, const f32* slab) {
  using Pair = Vector<f32, 2, 8>;
  constexpr bool along_depth = Problem::Left::along_depth;
  constexpr int pitch = Stage<Problem>::pitch;
  RICCI_UNROLL
  for (int chunk = 0; chunk < step_chunks; ++chunk) {
    // A square of two rows by two positions of depth.
    const Count k = chunk * chunk_depth + ptx::thread_index() % 4 * 2;
    const f32* corner = slab + (along_depth ? first_row_in_warp() * pitch + k : k * pitch + first_row_in_warp());
    const Pair square[2] = {*reinterpret_cast<const Pair*>(corner), *reinterpret_cast<const Pair*>(corner + pitch)};
    RICCI_UNROLL
    for (int row = 0; row < 2; ++row) {
      split_bf16(along_depth ? square[row][0] : square[0][row], along_depth ? square[row][1] : square[1][row],
                 [&](int piece, u32 pair) { fragments[piece][chunk / 2][chunk % 2 * 2 + row] = pair; });
    }
  }
}

/// Starts the products of one step, the smallest first, since the tensor cores truncate to the largest sum so far.
template <class Problem>
RICCI_DEVICE void start_products(Sums<Problem>& sums, Fragments& fragments, const char* right) {
  using Tiling = Tiles<Problem>;
  // An unswizzled K-major matrix. In units of 16 bytes: its address, the step between chunks, and between 8 slots.
  const u64 descriptor =
      (ptx::shared_address(right) / 16 & 0x3fff) | u64{Tiling::chunk_bytes / 16} << 16 | u64{8} << 32;
  RICCI_UNROLL
  for (int i = 0; i < bf16_pieces * 8; ++i) ptx::pin(fragments[i / 8][i / 4 % 2][i % 4]);
  ptx::wgmma_fence();
  bool accumulate = false;
  RICCI_UNROLL
  for (int order = bf16_pieces - 1; order >= 0; --order) {
    RICCI_UNROLL
    for (int piece = 0; piece <= order; ++piece) {
      RICCI_UNROLL
      for (int half = 0; half < 2; ++half) {
        const int offset = (order - piece) * Tiling::piece_bytes + half * 2 * Tiling::chunk_bytes;
        ptx::wgmma_bf16<Problem::tile_columns>(sums, fragments[piece][half], descriptor + offset / 16, accumulate);
        accumulate = true;
      }
    }
  }
  ptx::wgmma_commit();
}

/// A job's sums from the tensors themselves, for values that splitting cannot take.
template <class Problem>
RICCI_DEVICE void sum_plainly(Sums<Problem>& sums, const Arguments& arguments, const Job<Problem>& job) {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  RICCI_UNROLL
  for (f32& sum : sums) sum = 0;
  RICCI_ROLLED
  for (Count k = job.step * step_depth; k < smaller(job.end_step * step_depth, Problem::Depth::size); ++k) {
    const Point shared = Problem::Batch::at(job.batch) + Problem::Depth::at(k);
    RICCI_UNROLL
    for (int row = 0; row < 2; ++row) {
      const Point line = nearest<typename Problem::Rows>(job.first_row + first_row_in_warp() + row);
      const f32 left = Left::data(arguments)[Left::offset(shared) + Left::offset(line)];
      RICCI_UNROLL
      for (int column = 0; column < Problem::tile_columns / 4; ++column) {
        const auto right = Right::data(arguments)[Right::offset(shared) + Right::offset(column_point(job, column))];
        sums[sum_index(row, column)] = ptx::fma(left, Right::factor(right), sums[sum_index(row, column)]);
      }
    }
  }
}

/// Stores straight from registers, in vectors along the rows or along the columns.
template <class Problem>
RICCI_DEVICE void store_tile(const Sums<Problem>& sums, const Arguments& arguments, const Job<Problem>& job) {
  using Output = typename Problem::Output;
  constexpr int down = Output::along_rows ? Output::width : 1;
  constexpr int across = Output::along_rows ? 1 : Output::width;
  RICCI_UNROLL
  for (int row = 0; row < 2; row += down) {
    const Count number = job.first_row + first_row_in_warp() + row;
    if (number >= Problem::Rows::size) break;
    auto* const line = Output::data(arguments) + job.split * Problem::split_stride +
                       Output::offset(Problem::Batch::at(job.batch) + Problem::Rows::at(number));
    RICCI_UNROLL
    for (int column = 0; column < Problem::tile_columns / 4; column += across) {
      if (column_run(job, column) + column % 4 >= Problem::Columns::size) continue;
      write<Output, Output::width>(line + Output::offset(column_point(job, column)), [&](int i) {
        return Problem::finish(sums[Output::along_rows ? sum_index(row + i, column) : sum_index(row, column + i)]);
      });
    }
  }
}

template <class Problem>
RICCI_DEVICE void init_barriers() {
  if (ptx::thread_index() < Problem::stages) {
    const Stage<Problem> stage{.index = ptx::thread_index()};
    ptx::barrier_init(stage.filled(), 1);
    ptx::barrier_init(stage.drained(), gemm_warps);
    ptx::fence_async_proxy();
  }
  ptx::sync_block();
}

template <class Problem>
RICCI_DEVICE void gemm(const Arguments& arguments) {
  static_assert(Problem::stages >= 2);
  init_barriers<Problem>();
  Feeder<Problem> feeder(arguments);
  RICCI_ROLLED
  for (int i = 1; i < Problem::stages; ++i) feeder.feed();

  Stage<Problem> stage;
  for (Count number = ptx::block_index(); number < Job<Problem>::count; number += ptx::block_count()) {
    const auto job = Job<Problem>::at(number);
    Sums<Problem> totals = {};
    RICCI_ROLLED
    for (Count step = job.step; step < job.end_step; ++step) {
      ptx::copy_wait<Problem::stages - 2>();
      ptx::sync_warp();
      Fragments fragments;
      split_slab<Problem>(fragments, stage.slab());
      ptx::barrier_wait(stage.filled(), stage.parity);

      // The tensor cores round toward zero, so they only sum one step, which is then added with correct rounding.
      Sums<Problem> sums;
      start_products<Problem>(sums, fragments, stage.right());
      feeder.feed();
      ptx::sync_warp();
      ptx::wgmma_wait<0>();
      if (ptx::thread_index() % 32 == 0) ptx::barrier_arrive(stage.drained());
      stage.advance();
      RICCI_UNROLL
      for (int i = 0; i < Problem::tile_columns / 2; ++i) {
        ptx::pin(sums[i]);
        totals[i] = ptx::fma(sums[i], product_unscale, totals[i]);
      }
    }
    if (!all_finite(totals)) sum_plainly<Problem>(totals, arguments, job);
    store_tile<Problem>(totals, arguments, job);
  }
}

}  // namespace ricci
