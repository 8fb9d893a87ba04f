// The box family's cost model. Instructions are those of one warp.
// Fitted to the times of schedules on an H100, such as those of bench/h100_candidates.tsv.
#pragma once

namespace ricci::cuda::box {

struct Constants {
  // What a block that has a multiprocessor to itself gets issued in a cycle, and each of its warps.
  double block_instructions_per_cycle = 2.5;
  double warp_instructions_per_cycle = 0.4;
  double imbalance_share = 0.4;  ///< Of the time that schedulers with fewer warps stand idle.

  double setup_instructions = 35;
  double setup_instructions_per_digit = 11;
  double step_instructions = 20;
  double loop_instructions_per_digit = 5.5;  ///< In a sum that is too long to be unrolled whole.
  double most_unrolled_products = 256;

  // Copies between global and shared memory.
  double copy_instructions_per_access = 5.5;
  double cycles_per_stored_line = 0.3;
  double burst_efficiency = 0.98;  ///< Memory serves a block's bursts a little more slowly than an even stream.
  double burst_loss_per_byte = 0.01 / 7000;  ///< A transpose loads its whole tile before it stores any of it.
  double shared_sector_share = 0.8;          ///< Blocks that the f64 tensor cores pace ask for some sectors together.

  // The tensor cores. Their shares of the full rate are what is reached between the instructions that feed
  // them. Those are few beside an mma in f64, and complex factors are each used twice.
  double real_mma_efficiency = 0.5;
  double complex_mma_efficiency = 0.7;
  double f64_mma_efficiency = 0.95;
  double f64_step_cycles = 20;  ///< The barrier and the first loads, which only f64 has too few warps to hide.
  double f64_drifting_step_cycles = 6;
  double instructions_per_load = 1.5;        ///< Of a fragment's word.
  double instructions_per_split_load = 3.5;  ///< The same in f32.
  double instructions_per_split_part = 4;
  double instructions_per_split_sum = 2;  ///< To check it and to add it.

  // Results.
  double instructions_per_direct_load = 2;
  double instructions_per_input_element = 0.5;
  double instructions_per_staged_sum = 2.2;
  double instructions_per_line_digit = 2.4;
  double reduction_instructions = 60;
  double reduction_instructions_per_line = 4;
  double reduction_cycles_per_line = 4;

  // Padding is chosen by the conflicts of the engine's accesses, plus these.
  double copy_conflict_weight = 0.5;
  double growth_weight = 3;  ///< For the padding's share of a stride.
};

inline constexpr Constants fitted;

}  // namespace ricci::cuda::box
