// The main loops of the gemm family.
//
// An *engine* lives as long as its warpgroup multiplies, and has:
//   add_steps      adds up the steps of a work tile. It leaves `stage` at the last of them, which it still holds
//   can_overflow   whether a sum that is not finite may be its own doing
#pragma once

#include "gemm_pipeline.cuh"

namespace ricci {

using RealPair = Vector<f32, 2, 8>;

/// A pair of reals from a staging tile of f32 or c64: see StagingTile::Pair.
template <class Problem>
RICCI_DEVICE RealPair read_reals(Stage<Problem> stage, int pair, int half) {
  return bit_cast<RealPair>(StagingTile<typename Problem::Left>(stage.staging(), ptx::thread_index()).read(pair, half));
}

/// Starts the products of some slices' pieces that are large enough to count. The smallest come first, since the tensor
/// cores truncate to the largest sum so far.
template <class Problem, int Pieces, int Slices>
RICCI_DEVICE void start_products(Sums<Problem>& sums, const u32 (&fragments)[Pieces][Slices][4], Stage<Problem> stage,
                                 int first_slice, bool accumulate) {
  ptx::wgmma_fence();
  RICCI_UNROLL
  for (int order = Pieces - 1; order >= 0; --order) {
    RICCI_UNROLL
    for (int piece = 0; piece <= order; ++piece) {
      RICCI_UNROLL
      for (int slice = 0; slice < Slices; ++slice) {
        stage.multiply(sums, fragments[piece][slice], order - piece, first_slice + slice, accumulate);
        accumulate = true;
      }
    }
  }
  ptx::wgmma_commit();
}

/// Waits for the products that a loop has left under way. ptxas 13.0 can move a use of their sums above a wait in the
/// same basic block, so the wait is a loop of its own, which runs once.
RICCI_DEVICE void wait_in_own_block() {
  unsigned again = ptx::opaque_zero();
  RICCI_ROLLED
  do {
    ptx::wgmma_wait<0>();
    ptx::pin(again);
  } while (again != 0);
}

/// For a left factor that needs next to no work. The tensor cores hold the sums throughout, and always have half a step
/// waiting, while the registers for the other half are filled.
template <class Problem>
struct DirectEngine {
  using Format = typename Problem::Format;
  static constexpr bool can_overflow = false;
  static constexpr int half_slices = Format::slices / 2;
  using Fragments = u32[Format::pieces][half_slices][4];

  RICCI_DEVICE static void load(u32 (&fragment)[4], Stage<Problem> stage, int slice) {
    if constexpr (is_same<Format, Tf32Format>) {
      const RealPair halves[2] = {read_reals(stage, slice, 0), read_reals(stage, slice, 1)};
      RICCI_UNROLL
      for (int i = 0; i < 4; ++i) fragment[i] = ptx::f32_to_tf32(halves[i % 2][i / 2]);
    } else {
      Problem::LeftFeed::load_halves(fragment, stage.staging(), slice);
    }
    RICCI_UNROLL
    for (u32& word : fragment) ptx::pin(word);
  }

  /// Starts half a step, and waits for the half before it.
  RICCI_DEVICE static void add_half(Sums<Problem>& sums, Fragments& fragments, Stage<Problem> stage, int first) {
    RICCI_UNROLL
    for (int piece = 0; piece < Format::pieces; ++piece) {
      RICCI_UNROLL
      for (int i = 0; i < half_slices; ++i) load(fragments[piece][i], stage, piece * Format::slices + first + i);
    }
    start_products(sums, fragments, stage, first, true);
    ptx::wgmma_wait<1>();
  }

  RICCI_DEVICE void add_steps(Sums<Problem>& sums, Stage<Problem>& stage, Count steps) const {
    RICCI_UNROLL
    for (f32& sum : sums) ptx::pin(sum);
    Fragments fragments[2];
    Stage<Problem> next = stage;
    RICCI_ROLLED
    for (Count step = 0; step < steps; ++step) {
      ptx::barrier_wait(next.full(), next.parity);
      add_half(sums, fragments[0], next, 0);
      if (step > 0) stage.release();
      stage = next;
      add_half(sums, fragments[1], stage, half_slices);
      next = stage.next();
    }
    wait_in_own_block();
    RICCI_UNROLL
    for (f32& sum : sums) ptx::pin(sum);
  }
};

/// For ScaledFormat. The problem has `left_peaks` and `right_peaks`.
template <class Problem>
struct ScaledEngine {
  static constexpr bool can_overflow = true;

  /// The tensor cores round toward zero, so they only sum this many, which are then added with correct rounding.
  static constexpr Count run_steps = 4;

  RICCI_DEVICE void add_steps(Sums<Problem>& totals, Stage<Problem>& stage, Count steps) const {
    // One warpgroup starts with a short run, so that it adds while the other multiplies.
    Count run = run_steps >> group_index();
    RICCI_ROLLED
    while (true) {
      Sums<Problem> sums = {};
      DirectEngine<Problem>{}.add_steps(sums, stage, smaller(run, steps));
      RICCI_UNROLL
      for (int i = 0; i < tile_reals<Problem> / 2; ++i) totals[i] += sums[i];
      if (steps <= run) return;
      steps -= run;
      run = run_steps;
      stage.release();
      stage = stage.next();
    }
  }

  RICCI_DEVICE void unscale(Sums<Problem>& totals, const Arguments& arguments, const WorkTile<Problem>& work) const {
    const Count thread = late_thread_index();
    const Groups<Problem> groups(arguments);
    f32 rows[2];
    RICCI_UNROLL
    for (int half = 0; half < 2; ++half) {
      const Count row = work.first_row() + first_warp_row(thread) + thread % 32 / 4 + 8 * half;
      rows[half] = ScaledFormat::unscale(peak_of(Problem::left_peaks(arguments), groups.m.size, work.batch, row));
    }
    RICCI_UNROLL
    for (int i = 0; i < tile_reals<Problem> / 4; ++i) {
      const Count column = work.first_column() + (i / 2 * 8 + thread % 4 * 2 + i % 2) / reals_in<typename Problem::Sum>;
      const f32 factor =
          ScaledFormat::unscale(peak_of(Problem::right_peaks(arguments), groups.n.size, work.batch, column));
      RICCI_UNROLL
      for (int half = 0; half < 2; ++half) {
        f32& total = totals[i / 2 * 4 + 2 * half + i % 2];
        total = total * rows[half] * factor;
      }
    }
  }
};

/// For SplitFormat: six products of pieces. The warpgroups take turns on the tensor cores. While those work for one,
/// the other adds its last partial sums to its totals and splits its next staging tile in registers. Left alone, they
/// fall into step: their products interleave and end together, and the tensor cores then idle while both do everything
/// else.
template <class Problem>
class SplitEngine {
  static constexpr int slices = SplitFormat::slices;

  /// A thread's part of a staging tile, and the same as wgmma takes it.
  using Reals = RealPair[slices][4];
  using Fragments = u32[bf16_pieces][slices][4];

 public:
  static constexpr bool can_overflow = true;

  RICCI_DEVICE SplitEngine() {
    if (group_index() == 1) pass_turn();
  }

  RICCI_DEVICE ~SplitEngine() {
    if (group_index() == 0) take_turn();
  }

  SplitEngine(const SplitEngine&) = delete;
  SplitEngine& operator=(const SplitEngine&) = delete;

  RICCI_DEVICE void add_steps(Sums<Problem>& totals, Stage<Problem>& stage, Count steps) const {
    Reals reals;
    read_when_full(reals, stage);
    RICCI_ROLLED
    while (true) {
      Fragments fragments;
      split(fragments, reals);
      Sums<Problem> sums;
      take_turn();
      start_products(sums, fragments, stage, 0, false);
      pass_turn();
      if (--steps > 0) read_when_full(reals, stage.next());
      ptx::wgmma_wait<0>();

      // The tensor cores round toward zero, so they only sum one step, which is then added with correct rounding.
      RICCI_UNROLL
      for (int i = 0; i < tile_reals<Problem> / 2; ++i) {
        ptx::pin(sums[i]);
        totals[i] = ptx::fma(sums[i], product_unscale, totals[i]);
      }
      if (steps == 0) return;
      stage.release();
      stage = stage.next();
    }
  }

 private:
  RICCI_DEVICE static void take_turn() {
    ptx::named_barrier_wait(first_turn_barrier + group_index(), consumer_threads);
  }
  RICCI_DEVICE static void pass_turn() {
    ptx::named_barrier_arrive(first_turn_barrier + 1 - group_index(), consumer_threads);
  }

  RICCI_DEVICE static void read_when_full(Reals& reals, Stage<Problem> stage) {
    ptx::barrier_wait(stage.full(), stage.parity);
    RICCI_UNROLL
    for (int i = 0; i < 4 * slices; ++i) reals[i / 4][i % 4] = read_reals(stage, i / 2, i % 2);
  }

  RICCI_DEVICE static void split(Fragments& fragments, const Reals& reals) {
    RICCI_UNROLL
    for (int i = 0; i < 4 * slices; ++i) {
      split_bf16(reals[i / 4][i % 4][0], reals[i / 4][i % 4][1], [&](int piece, u32 pair) {
        ptx::pin(pair);
        fragments[piece][i / 4][i % 4] = pair;
      });
    }
  }
};

}  // namespace ricci
