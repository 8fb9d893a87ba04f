// The constants that all families' cost models share.
// Fitted to the times of schedules on an H100, such as those of bench/h100_candidates.tsv.
#pragma once

namespace ricci::cuda {

struct CommonConstants {
  double launch_seconds = 2.5e-6;

  /// Functions in f64 take some 2.5 times their nominal cost, and the few warps of a product hide none of it.
  double f64_epilogue_slowdown = 3;

  double memory_latency_cycles = 1600;   ///< From asking for global memory to having it, on a busy card.
  double instructions_per_cycle = 3.75;  ///< What a multiprocessor issues for warps, when it has plenty of them.
  double cycles_per_line = 1.6;          ///< What the load-store unit spends on each cache line that a load touches.
  double line_holding_cycles = 1000;     ///< How long a line that is on its way holds its place in the L1 cache.

  // Between the L2 cache and one multiprocessor, while the others are busy too.
  double load_bytes_per_cycle = 30;
  double store_bytes_per_cycle = 18;

  // What memory is charged beside a run's own bytes: for the run, and for each unused byte of its lines.
  double bytes_per_read_run = 10;
  double bytes_per_unread_byte = 0.11;
  double bytes_per_written_run = 9;
  double bytes_per_unwritten_byte = 0.06;
  double bytes_per_ragged_run = 67;  ///< For a store that covers part of a sector.

  double cache_load_efficiency = 0.7;  ///< The share of its rate that the L2 cache keeps while it streams from memory.
  double cache_bytes_per_ragged_run = 55;

  double overlap_exponent =
      7;  ///< That of the norm which joins the times of a launch's units. Infinity is a perfect overlap.

  // For the families whose threads read vectors straight from global memory.
  double address_instructions = 2;    ///< For each operand of a vector.
  double instructions_per_digit = 3;  ///< To turn a number into a position on one axis.
};

inline constexpr CommonConstants common;

}  // namespace ricci::cuda
