// The main loops of the gemm family.
//
// An *engine* lives as long as its warpgroup multiplies, and has:
//   add            adds up the steps of a work tile, and calls `seen` once it has waited for all their stages. It
//                  leaves `stage` at the last of them, which it still holds
//   can_overflow   whether a sum that is not finite may be its own doing
#pragma once

#include "body.cuh"
#include "gemm_pipeline.cuh"

namespace ricci {

using RealPair = Vector<f32, 2, 8>;

/// A pair of reals from a staging tile of f32 or c64: see StagingTile::Pair.
template <class Problem>
RICCI_DEVICE RealPair read_reals(GemmStage<Problem> stage, int pair, int half) {
  return bit_cast<RealPair>(StagingTile<typename Problem::Left>(stage.staging(), ptx::thread_index()).read(pair, half));
}

/// Starts the products of some slices' pieces that are large enough to count. The smallest come first, since the tensor
/// cores truncate to the largest sum so far.
template <class Problem, int Pieces, int Slices>
RICCI_DEVICE void start_products(Sums<Problem>& sums, const u32 (&fragments)[Pieces][Slices][4],
                                 GemmStage<Problem> stage, int first_slice, bool accumulate) {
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

/// The tensor cores hold the sums throughout, and always have half a step waiting, while `load(fragment, stage, step,
/// slice)` fills the registers for the other half.
template <class Problem, class Seen, class Load>
RICCI_DEVICE void add_steps(Sums<Problem>& sums, GemmStage<Problem>& stage, Count steps, Seen seen, Load load) {
  using Format = typename Problem::Format;
  constexpr int half_slices = Format::slices / 2;
  u32 fragments[2][Format::pieces][half_slices][4];
  const auto add_half = [&](GemmStage<Problem> own, Count step, int half) {
    RICCI_UNROLL
    for (int i = 0; i < Format::pieces * half_slices; ++i) {
      u32(&fragment)[4] = fragments[half][i / half_slices][i % half_slices];
      load(fragment, own, step, i / half_slices * Format::slices + half * half_slices + i % half_slices);
      pin_all(fragment);
    }
    start_products(sums, fragments[half], own, half * half_slices, true);
    ptx::wgmma_wait<1>();
  };
  pin_all(sums);
  GemmStage<Problem> next = stage;
  RICCI_ROLLED
  for (Count step = 0; step < steps; ++step) {
    next.wait_until_full();
    add_half(next, step, 0);
    if (step > 0) stage.release();
    stage = next;
    add_half(stage, step, 1);
    next = stage.next();
  }
  seen();
  wait_in_own_block();
  pin_all(sums);
}

/// For a left factor that needs next to no work.
template <class Problem>
struct DirectEngine {
  static constexpr bool can_overflow = false;

  RICCI_DEVICE static void load(u32 (&fragment)[4], GemmStage<Problem> stage, int slice) {
    if constexpr (is_same<typename Problem::Format, Tf32Format>) {
      const RealPair halves[2] = {read_reals(stage, slice, 0), read_reals(stage, slice, 1)};
      RICCI_UNROLL
      for (int i = 0; i < 4; ++i) fragment[i] = ptx::f32_to_tf32(halves[i % 2][i / 2]);
    } else {
      Problem::LeftFeed::load_halves(fragment, stage.staging(), slice);
    }
  }

  template <class Seen>
  RICCI_DEVICE static void add_some(Sums<Problem>& sums, GemmStage<Problem>& stage, Count steps, Seen seen) {
    add_steps(sums, stage, steps, seen,
              [](u32(&fragment)[4], GemmStage<Problem> own, Count, int slice) { load(fragment, own, slice); });
  }

  template <class Seen>
  RICCI_DEVICE void add(Sums<Problem>& sums, GemmStage<Problem>& stage, const Arguments& /*arguments*/,
                        const WorkTile<Problem>& work, Seen seen) const {
    add_some(sums, stage, work.steps(), seen);
  }
};

/// For a left factor of which TMA brings bytes. The problem's body Widen makes two neighbours of it from two of its
/// type Byte, with any scales.
template <class Problem>
struct WideningEngine {
  static constexpr bool can_overflow = false;

  template <class Seen>
  RICCI_DEVICE void add(Sums<Problem>& sums, GemmStage<Problem>& stage, const Arguments& arguments,
                        const WorkTile<Problem>& work, Seen seen) const {
    using Widen = typename Problem::Widen;
    const Groups<Problem> groups(arguments);
    const Count thread = ptx::thread_index();
    const Count row = first_warp_row(thread) + thread % 32 / 4;
    const Point entry = groups.batch.at(work.batch);
    const Point rows[2] = {entry + nearest_in(groups.m, work.first_row() + row),
                           entry + nearest_in(groups.m, work.first_row() + row + 8)};
    add_steps(sums, stage, work.steps(), seen, [&](u32(&fragment)[4], GemmStage<Problem> own, Count step, int slice) {
      const char* const chunk = own.staging() + row * staging_row_bytes + (slice ^ row % 8) * 16;
      RICCI_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Count place = i / 2 * 8 + thread % 4 * 2;
        const Count k = (work.first_step + step) * Problem::tile_k + slice * 16 + place;
        const bool inside = is_in_tiled<Problem::tile_k>(groups.k, k);
        const auto bytes =
            *reinterpret_cast<const Vector<typename Widen::Byte, 2, 2>*>(chunk + i % 2 * 8 * staging_row_bytes + place);
        const Values<Widen> pair = evaluate<Widen>(arguments, rows[i % 2], groups.k.at(inside ? k : 0), bytes);
        fragment[i] = inside ? rounded_pair<typename Problem::Format::Piece>(pair[0], pair[1]) : 0;
      }
    });
  }
};

/// For ScaledFormat. The problem has `left_peaks` and `right_peaks`.
template <class Problem>
struct ScaledEngine {
  static constexpr bool can_overflow = true;

  /// The tensor cores round toward zero, so they only sum this many, which are then added with correct rounding.
  static constexpr Count run_steps = 4;

  template <class Seen>
  RICCI_DEVICE void add(Sums<Problem>& totals, GemmStage<Problem>& stage, const Arguments& /*arguments*/,
                        const WorkTile<Problem>& work, Seen seen) const {
    if constexpr (Problem::Format::pieces == 1) {
      DirectEngine<Problem>::add_some(totals, stage, work.steps(), seen);
    } else {
      add_runs(totals, stage, work.steps());
      seen();
    }
  }

  RICCI_DEVICE static void add_runs(Sums<Problem>& totals, GemmStage<Problem>& stage, Count steps) {
    // One warpgroup starts with a short run, so that it adds while the other multiplies.
    Count run = run_steps >> group_index();
    RICCI_ROLLED
    while (true) {
      Sums<Problem> sums = {};
      DirectEngine<Problem>::add_some(sums, stage, smaller(run, steps), [] {});
      RICCI_UNROLL
      for (int i = 0; i < tile_reals<Problem> / 2; ++i) totals[i] += sums[i];
      if (steps <= run) return;
      steps -= run;
      run = run_steps;
      stage.release();
      stage = stage.next();
    }
  }

  RICCI_DEVICE static void unscale(Sums<Problem>& totals, const Arguments& arguments, const WorkTile<Problem>& work) {
    const Count thread = late_thread_index();
    const Groups<Problem> groups(arguments);
    f32 rows[2];
    RICCI_UNROLL
    for (int half = 0; half < 2; ++half) {
      const Count row = work.first_row() + first_warp_row(thread) + thread % 32 / 4 + 8 * half;
      rows[half] = Problem::Format::unscale(peak_of(Problem::left_peaks(arguments), groups.m.size, work.batch, row));
    }
    RICCI_UNROLL
    for (int i = 0; i < tile_reals<Problem> / 4; ++i) {
      const Count column = work.first_column() + (i / 2 * 8 + thread % 4 * 2 + i % 2) / reals_in<typename Problem::Sum>;
      const f32 factor =
          Problem::Format::unscale(peak_of(Problem::right_peaks(arguments), groups.n.size, work.batch, column));
      RICCI_UNROLL
      for (int half = 0; half < 2; ++half) {
        f32& total = totals[i / 2 * 4 + 2 * half + i % 2];
        total = total * rows[half] * factor;
      }
    }
  }
};

/// For SplitFormat: six products of pieces. The warpgroups take turns on the tensor cores. While those work for one,
/// the other adds its last partial sums to its totals and splits its next staging tile in registers.
template <class Problem>
class SplitEngine {
  static constexpr int slices = SplitFormat::slices;

  /// A thread's part of a staging tile, and the same as wgmma takes it.
  using Reals = RealPair[slices][4];
  using Fragments = u32[bf16_pieces][slices][4];

 public:
  static constexpr bool can_overflow = true;

  template <class Seen>
  RICCI_DEVICE void add(Sums<Problem>& totals, GemmStage<Problem>& stage, const Arguments& /*arguments*/,
                        const WorkTile<Problem>& work, Seen seen) const {
    Count steps = work.steps();
    Reals reals;
    read_when_full(reals, stage);
    RICCI_ROLLED
    while (true) {
      Fragments fragments;
      split(fragments, reals);
      Sums<Problem> sums;
      GemmTurns::take();
      start_products(sums, fragments, stage, 0, false);
      GemmTurns::pass();
      if (--steps > 0) read_when_full(reals, stage.next());
      ptx::wgmma_wait<0>();

      // The tensor cores round toward zero, so they only sum one step, which is then added with correct rounding.
      RICCI_UNROLL
      for (int i = 0; i < tile_reals<Problem> / 2; ++i) {
        ptx::pin(sums[i]);
        totals[i] = ptx::fma(sums[i], product_unscale, totals[i]);
      }
      if (steps == 0) break;
      stage.release();
      stage = stage.next();
    }
    seen();
  }

 private:
  GemmTurns turns_;

  RICCI_DEVICE static void read_when_full(Reals& reals, GemmStage<Problem> stage) {
    stage.wait_until_full();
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
