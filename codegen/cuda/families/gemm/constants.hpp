// The gemm family's cost model.
// Fitted to the times of schedules on an H100, such as those of bench/h100_candidates.tsv.
#pragma once

namespace ricci::cuda::gemm {

struct Constants {
  // A wgmma takes a cycle for every two reals across, at a clock that its power draw lowers.
  double wgmma_slowdown = 1.14;
  double split_wgmma_slowdown = 1.25;
  double cycles_per_step = 60;  ///< For which the tensor cores wait, whatever the width.
  double least_step_cycles = 300;

  // A warpgroup's other work in a step of a split product.
  double split_step_cycles = 650;
  double split_step_cycles_per_real = 2;

  double cycles_per_copy = 3;           ///< What a warp's cp.async, with its arrival, takes from the tensor cores.
  double cycles_per_widened_input = 4;  ///< To read a byte or a scale for one element, and to convert it.
  double shared_sector_share = 0.5;     ///< Blocks that ask for the same sectors at the same time share them.
  double shared_tma_share = 0.31;       ///< The same where TMA asks for both factors, which keeps the blocks in step.
  double scatter_loss = 0.17;           ///< Of memory's rate, since tiles that run together lie apart.
  double pack_slowdown = 1.05;

  // Results.
  double cycles_per_staging_tile = 200;
  double cycles_per_round = 30;
  double cycles_per_stored_line = 7;
  double cycles_per_reduced_tile = 300;
  double cycles_per_reduced_column = 4;

  // Of the time that two consumers take for their epilogues side by side: what one takes for its own, and what the
  // other's main loop loses by that.
  double lone_epilogue_share = 0.8;
  double hidden_epilogue_share = 0.05;
};

inline constexpr Constants fitted;

}  // namespace ricci::cuda::gemm
