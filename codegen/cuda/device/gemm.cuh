// The gemm family: a product in f32 as six products of bf16 pieces on wgmma, with persistent blocks.
//
// A block is two warpgroups that fetch and two that multiply. The latter take turns on the tensor cores. While those
// work for one, the other adds its last partial sums to its totals and splits its next slab of the left factor in
// registers.
//
// A problem has what gemm_tiles.cuh asks for, Output, finish, packed, and:
//   stages   in the ring
//   band     see Job
//   splits   jobs that share a sum; each writes its own copy of the output, `split_stride` after the last
#pragma once

#include "gemm_results.cuh"

namespace ricci {

/// The left operands of wgmma for one step: by piece, then by half of the step.
using Fragments = u32[bf16_pieces][2][4];

template <class Left>
RICCI_DEVICE void split_slab(Fragments& fragments, Slab<Left> slab) {
  RICCI_UNROLL
  for (int chunk = 0; chunk < step_chunks; ++chunk) {
    const Square square = slab.read(chunk);
    RICCI_UNROLL
    for (int row = 0; row < 2; ++row) {
      split_bf16(square.at[row][0], square.at[row][1], [&](int piece, u32 pair) {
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

/// The tensor cores round toward zero, so they only sum one step, which is then added with correct rounding.
template <class Problem>
RICCI_DEVICE void add_step(Sums<Problem>& totals, Stage<Problem> stage) {
  ptx::barrier_wait(stage.filled(), stage.parity);
  Fragments fragments;
  split_slab<typename Problem::Left>(fragments, {stage.slab(), ptx::thread_index()});
  Sums<Problem> sums;
  take_turn();
  start_products<Problem>(sums, fragments, stage.right());
  pass_turn();
  ptx::wgmma_wait<0>();
  RICCI_UNROLL
  for (int i = 0; i < Problem::tile_columns / 2; ++i) {
    ptx::pin(sums[i]);
    totals[i] = ptx::fma(sums[i], product_unscale, totals[i]);
  }
}

/// The work of the warps that multiply. A job's last stage is held until its slabs have carried the tile out.
template <class Problem>
RICCI_DEVICE void multiply_jobs(const Arguments& arguments) {
  Stage<Problem> stage;
  const auto release = [&] {
    stage.release();
    stage.advance();
  };
  RICCI_ROLLED
  for (unsigned index = 0; index < Problem::stages; ++index) Stage<Problem>{index}.release();
  if (warpgroup() == 1) pass_turn();
  for (Count number = ptx::block_index(); number < Job<Problem>::count; number += ptx::block_count()) {
    const auto job = Job<Problem>::at(number);
    Sums<Problem> totals = {};
    RICCI_ROLLED
    for (Count step = job.first_step;; release()) {
      add_step<Problem>(totals, stage);
      if (++step == job.end_step) break;
    }
    if (all_finite(totals)) {
      store_tile<Problem>(totals, arguments, job, stage.slab());
    } else {
      store_plainly<Problem>(arguments, job);
    }
    release();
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
