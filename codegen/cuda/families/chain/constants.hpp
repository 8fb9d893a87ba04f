// The chain family's cost model. Instructions are those of one warp.
// Estimates for an H100, to be fitted to times such as those of bench/h100_candidates.tsv.
#pragma once

namespace ricci::cuda::chain {

struct Constants {
  // The share of cycles in which a scheduler issues, if it has several warps and if it has one.
  double scheduler_rate = 0.85;
  double warp_rate = 0.6;

  double barrier_cycles = 100;    ///< And the first loads after it.
  double digit_instructions = 5;  ///< To turn a number into a position on one axis.
  double link_instructions = 10;
  double step_instructions = 30;

  // For each word, until the banks are simulated. Lanes that share their vectors need fewer cycles.
  double instructions_per_read_word = 0.45;
  double cycles_per_read_word = 1.1;
  double cycles_per_shared_word = 0.75;
  double instructions_per_written_word = 0.6;
  double cycles_per_written_word = 1.2;

  // Copies, for each vector. Only those of 16 bytes go past the L1 cache.
  double copy_instructions = 3;
  double store_instructions = 2;
  double instructions_per_input = 3;
  double wide_copy_line_share = 0.5;
  double narrow_copy_line_share = 1.5;
  double latencies_per_waiting_copy = 0.25;

  double caution = 1.1;  ///< A chain has to win by this much, since the other families' predictions are better founded.
};

inline constexpr Constants fitted;

}  // namespace ricci::cuda::chain
