// The cost model of the CPU's cache tiles, fitted to a virtual AMD EPYC (Zen 3).
#pragma once

namespace ricci::cpu::blocking {

struct Constants {
  double call_cycles = 40;  ///< For each run of a phase.
  double loop_exit_cycles = 6;
  double unhidden_share = 0.4;  ///< Instructions and waits for memory overlap, but this much of the shorter is added.
  double straggler_rounds = 0.05;  ///< Cores seldom keep the same pace, and then the last task is waited for.

  // The register tile.
  double total_register_share = 0.75;
  double most_total_registers = 24;
  double most_tile_columns = 4;
  double loads_per_gathered_lane = 0.8;

  // For each result: a sum across the lanes, a store by itself, or a share in that of a vector.
  double cycles_per_lane_sum = 4;
  double cycles_per_scattered_result = 0.7;
  double cycles_per_stored_vector = 1.2;

  // Packing and unpacking.
  double cycles_per_copied_vector = 1.2;
  double cycles_per_copied_run = 1.5;
  double cycles_per_transposed_element = 0.15;
  double cycles_per_transposed_vector = 2.4;
  double cycles_per_single_element = 1.3;

  // Shares of the core's time that a factor costs it.
  double unpacked_loss = 0.04;
  double crowded_loss = 0.5;  ///< Unpacked, with its lines in few of the cache's sets.
  double many_streams_loss = 0.1;
  double l1_loss_per_doubling = 0.1;  ///< Past its share of that cache.
  double l1_share = 0.6;
  double l2_loss_per_doubling = 0.12;
  double l2_share = 0.55;
  double uses_of_a_vector_in_a_tile = 6;

  // Memory.
  double shared_cache_bytes = 12e6;
  double write_ratio = 1.4;
  double extra_lines_per_aligned_run = 0.3;
  double extra_lines_per_run = 0.9;
  double most_streams = 24;  ///< The runs that the prefetchers follow at once.
  double scatter_ratio = 4;  ///< What the lines of any more cost.
};

inline constexpr Constants fitted;

}  // namespace ricci::cpu::blocking
