// The relay family's cost model. Instructions are those of one warp.
// Estimates for an H100, to be fitted to times such as those of bench/h100_candidates.tsv.
#pragma once

namespace ricci::cuda::relay {

struct Constants {
  double instructions_per_input_run = 4;
  double instructions_per_scaled_row = 12;
  double cycles_per_direct_load = 8;
  double latencies_per_reading_turn = 0.75;  ///< What a turn's bodies read has mostly reached the L2 cache by then.

  // On mma.sync.
  double memory_slowdown = 1.1;
  double instructions_per_copy = 10;
  double cycles_per_ldmatrix = 4;
  double latencies_per_step = 0.5;

  // On wgmma.
  double wgmma_slowdown = 1.25;           ///< Its power draw lowers the clock.
  double narrow_score_slowdown = 1.2;     ///< With 64 columns, both factors take all that shared memory can give.
  double cycles_per_turn = 150;           ///< To wait for a turn, and for the last product of one.
  double cycles_per_own_instruction = 2;  ///< For a warp that has its scheduler to itself.
  double unhidden_share = 0.1;            ///< Of the shorter of products and bodies.
  double cycles_per_tile = 1500;
  double shared_sector_share = 0.5;  ///< Blocks that ask for the same sectors at the same time share them.
};

inline constexpr Constants fitted;

}  // namespace ricci::cuda::relay
