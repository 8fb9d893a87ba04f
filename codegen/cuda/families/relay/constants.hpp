// The relay family's cost model. Instructions are those of one warp.
// Estimates for an H100, to be fitted to times such as those of bench/h100_candidates.tsv.
#pragma once

namespace ricci::cuda::relay {

struct Constants {
  double instructions_per_copy = 10;
  double instructions_per_input_run = 4;
  double cycles_per_direct_load = 8;
  double cycles_per_ldmatrix = 4;
  double latencies_per_reading_turn = 0.75;  ///< What a turn's bodies read has mostly reached the L2 cache by then.
  double latencies_per_step = 0.5;
  double memory_slowdown = 1.1;
};

inline constexpr Constants fitted;

}  // namespace ricci::cuda::relay
