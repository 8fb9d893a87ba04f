// The main loop of the box family for a product: it streams the boxes of both factors through a ring of stages.
//
// A problem has what box_engines.cuh asks for, and:
//   Engine     how a stage is multiplied
//   Steps      the origins of the boxes on the summed axes
//   stages     in the ring, each of `stage_bytes`
//   staggers   whether half of the warps fetch after they multiply, so that each half's work hides the other's fetching
#pragma once

#include "box_engines.cuh"

namespace ricci {

/// Works out some steps of the sums of the box at `origin`. Shared memory is then free again.
template <class Problem, class Sums>
RICCI_DEVICE void sum_boxes(Sums& sums, const Arguments& arguments, Point origin, Count first_step, Count steps) {
  const auto stage_of = [](Count step) { return ptx::shared_memory() + step % Problem::stages * Problem::stage_bytes; };
  const auto corners = walk_of<typename Problem::Steps>(arguments);
  const auto start_fetch = [&](Count step) {
    if (step < steps) {
      const Point corner = origin + corners.at(first_step + step);
      fetch_box<typename Problem::Left>(arguments, corner, stage_of(step));
      fetch_box<typename Problem::Right>(arguments, corner, stage_of(step));
    }
    ptx::copy_commit();
  };

  RICCI_UNROLL
  for (auto& row : sums) {
    RICCI_UNROLL
    for (auto& sum : row) sum = Problem::Term::identity();
  }
  const typename Problem::Engine engine{ptx::thread_index()};
  if constexpr (Problem::stages == 1) {
    static_assert(Problem::Steps::size == 1);
    start_fetch(0);
    ptx::copy_wait<0>();
    ptx::sync_block();
    engine.multiply(sums, {arguments, stage_of(0), {}});
  } else {
    constexpr int ahead = Problem::stages - 1;
    // Four neighbouring warps have a scheduler each.
    const bool fetches_late = Problem::staggers && ptx::thread_index() / 128 % 2 == 1;
    RICCI_ROLLED
    for (Count step = 0; step < ahead; ++step) start_fetch(step);
    RICCI_ROLLED
    for (Count step = 0; step < steps; ++step) {
      ptx::copy_wait<ahead - 1>();
      ptx::sync_block();
      if (!fetches_late) start_fetch(step + ahead);
      engine.multiply(sums, {arguments, stage_of(step), corners.at(first_step + step)});
      if (fetches_late) start_fetch(step + ahead);
    }
  }
  ptx::sync_block();
}

}  // namespace ricci
