// The gemm family: a product in f32 as six products of bf16 pieces on wgmma, with persistent blocks.
//
// A block is two warpgroups that fetch and two that multiply. The latter take turns on the tensor cores. While those
// work for one, the other adds its last partial sums to its totals and splits its next slab of the left factor in
// registers.
//
// A problem has what gemm_tiles.cuh and gemm_results.cuh ask for, packed, and:
//   stages   in the ring
//   band     see Job
//   splits   jobs that share a sum; each writes its own copy of the output, `split_stride` after the last
#pragma once

#include "gemm_results.cuh"

namespace ricci {

/// The left operands of wgmma for one step: by piece, then by half of the step.
using Fragments = u32[bf16_pieces][2][4];

/// A thread's part of a slab of the left factor.
using Squares = Square[step_chunks];

template <class Problem>
RICCI_DEVICE void read_when_filled(Squares& squares, Stage<Problem> stage) {
  ptx::barrier_wait(stage.filled(), stage.parity);
  const Slab<typename Problem::Left> slab(stage.slab(), ptx::thread_index());
  RICCI_UNROLL
  for (int chunk = 0; chunk < step_chunks; ++chunk) squares[chunk] = slab.read(chunk);
}

RICCI_DEVICE void split_squares(Fragments& fragments, const Squares& squares) {
  RICCI_UNROLL
  for (int chunk = 0; chunk < step_chunks; ++chunk) {
    RICCI_UNROLL
    for (int row = 0; row < 2; ++row) {
      split_bf16(squares[chunk].at[row][0], squares[chunk].at[row][1], [&](int piece, u32 pair) {
        ptx::pin(pair);
        fragments[piece][chunk / 2][chunk % 2 * 2 + row] = pair;
      });
    }
  }
}

/// Starts the products of one step, the smallest first, since the tensor cores truncate to the largest sum so far.
template <class Problem>
RICCI_DEVICE void start_products(Sums<Problem>& sums, const Fragments& fragments, const char* right) {
  using Tiling = Tiles<Problem>;
  // An unswizzled K-major matrix. In units of 16 bytes: its address, the step between chunks, and between 8 columns.
  constexpr u64 layout = u64{Tiling::chunk_bytes / 16} << 16 | u64{8} << 32;
  const u32 address = ptx::shared_address(right) / 16 & 0x3fff;
  ptx::wgmma_fence();
  bool accumulate = false;
  RICCI_UNROLL
  for (int order = bf16_pieces - 1; order >= 0; --order) {
    RICCI_UNROLL
    for (int piece = 0; piece <= order; ++piece) {
      RICCI_UNROLL
      for (int half = 0; half < 2; ++half) {
        const u32 offset = (order - piece) * Tiling::piece_bytes + half * 2 * Tiling::chunk_bytes;
        ptx::wgmma_bf16<Problem::tile_columns>(sums, fragments[piece][half], layout + address + offset / 16,
                                               accumulate);
        accumulate = true;
      }
    }
  }
  ptx::wgmma_commit();
}

RICCI_DEVICE unsigned warpgroup() { return ptx::thread_index() / 128; }

/// Left alone, the warpgroups fall into step: their products interleave and end together, and the tensor cores then
/// idle while both do everything else.
RICCI_DEVICE void take_turn() { ptx::gate_wait(first_turn_gate + warpgroup(), team_threads); }
RICCI_DEVICE void pass_turn() { ptx::gate_arrive(first_turn_gate + 1 - warpgroup(), team_threads); }

/// Adds up the steps of a job. It leaves `stage` at the last of them, and does not release that one.
template <class Problem>
RICCI_DEVICE void add_steps(Sums<Problem>& totals, Stage<Problem>& stage, Count steps) {
  Squares squares;
  read_when_filled(squares, stage);
  RICCI_ROLLED
  while (true) {
    Fragments fragments;
    split_squares(fragments, squares);
    Sums<Problem> sums;
    take_turn();
    start_products<Problem>(sums, fragments, stage.right());
    pass_turn();
    if (--steps > 0) read_when_filled(squares, stage.next());
    ptx::wgmma_wait<0>();

    // The tensor cores round toward zero, so they only sum one step, which is then added with correct rounding.
    RICCI_UNROLL
    for (int i = 0; i < Problem::tile_columns / 2; ++i) {
      ptx::pin(sums[i]);
      totals[i] = ptx::fma(sums[i], product_unscale, totals[i]);
    }
    if (steps == 0) return;
    stage.release();
    stage = stage.next();
  }
}

/// The work of the warps that multiply. A job's last stage is held until its slabs have carried the tile out.
template <class Problem>
RICCI_DEVICE void multiply_jobs(const Arguments& arguments) {
  RICCI_ROLLED
  for (unsigned index = 0; index < Problem::stages; ++index) Stage<Problem>{index}.release();
  if (warpgroup() == 1) pass_turn();

  Stage<Problem> stage;
  for (Count number = ptx::block_index(); number < Job<Problem>::count; number += ptx::block_count()) {
    const auto job = Job<Problem>::at(number);
    Sums<Problem> totals = {};
    add_steps(totals, stage, job.end_step - job.first_step);
    if (all_finite(totals)) {
      finish_tile<Problem>(totals, arguments, job, stage.slab());
    } else {
      finish_plainly<Problem>(arguments, job, stage.slab());
    }
    stage.release();
    stage = stage.next();
  }
  if (warpgroup() == 0) take_turn();
}

template <class Problem>
RICCI_DEVICE void gemm(const Arguments& arguments) {
  if (ptx::thread_index() < Problem::stages) {
    ptx::barrier_init(Stage<Problem>{ptx::thread_index()}.filled(), team_threads + 1);
    ptx::fence_async_proxy();
  }
  ptx::sync_block();
  if (ptx::thread_index() < team_threads) {
    ptx::claim_registers<200>();
    multiply_jobs<Problem>(arguments);
  } else {
    ptx::shed_registers<56>();
    fetch_jobs<Problem>(arguments);
  }
}

}  // namespace ricci
