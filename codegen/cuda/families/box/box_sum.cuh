// The main loop of the box family for a product: it streams the tiles of both factors through a ring of stages.
//
// A problem has what box_engines.cuh asks for, and:
//   Engine     how a stage is multiplied
//   Steps      the origins of the tiles on the summed axes
//   threads    in a block
//   stages     in the ring, each of `stage_bytes`
//   drifts     whether the warps keep their own pace. It then has two barriers for each stage from
//              `barrier_start` on
#pragma once

#include "box_engines.cuh"

namespace ricci {

/// `load(step)` starts the copies for a step, and `multiply(step)` uses them.
template <class Problem, class Load, class Multiply>
RICCI_DEVICE void run_in_step(Count steps, Load load, Multiply multiply) {
  constexpr int ahead = Problem::stages - 1;
  const auto start_load = [&](Count step) {
    if (step < steps) load(step);
    ptx::copy_commit();
  };
  RICCI_ROLLED
  for (Count step = 0; step < ahead; ++step) start_load(step);
  RICCI_ROLLED
  for (Count step = 0; step < steps; ++step) {
    ptx::copy_wait<ahead - 1>();
    ptx::sync_block();
    start_load(step + ahead);
    multiply(step);
  }
}

/// The same for a block that has its multiprocessor to itself, whose tensor cores would idle whenever all its warps
/// met. A warp refills the stage before the one that it has just used, so it can be a whole step ahead of the others.
template <class Problem, class Load, class Multiply>
RICCI_DEVICE void run_drifting(Count steps, Load load, Multiply multiply) {
  constexpr Count stages = Problem::stages;
  auto* const full = reinterpret_cast<ptx::Barrier*>(ptx::shared_memory() + Problem::barrier_start);
  auto* const released = full + stages;
  if (ptx::thread_index() < stages) {
    ptx::barrier_init(full + ptx::thread_index(), Problem::threads);
    ptx::barrier_init(released + ptx::thread_index(), Problem::threads);
  }
  ptx::sync_block();

  const auto start_load = [&](Count step) {
    if (step >= steps) return;
    if (step >= stages) ptx::barrier_wait(released + step % stages, (step / stages - 1) % 2);
    load(step);
    ptx::barrier_arrive_after_copies(full + step % stages);
  };
  RICCI_ROLLED
  for (Count step = 0; step < stages - 1; ++step) start_load(step);
  RICCI_ROLLED
  for (Count step = 0; step < steps; ++step) {
    if (step > 0) start_load(step + stages - 2);
    ptx::barrier_wait(full + step % stages, step / stages % 2);
    multiply(step);
    ptx::barrier_arrive(released + step % stages);
  }
}

/// Works out some steps of the sums of the tile at `origin`. Shared memory is then free again.
template <class Problem, class Sums>
RICCI_DEVICE void sum_run(Sums& sums, const Arguments& arguments, Point origin, Count first_step, Count steps) {
  const auto stage_of = [](Count step) { return ptx::shared_memory() + step % Problem::stages * Problem::stage_bytes; };
  const auto corners = walk_of<typename Problem::Steps>(arguments);
  const auto load = [&](Count step) {
    const Point corner = origin + corners.at(first_step + step);
    load_tile<typename Problem::Left>(arguments, corner, stage_of(step));
    load_tile<typename Problem::Right>(arguments, corner, stage_of(step));
  };
  const typename Problem::Engine engine{ptx::thread_index()};
  const auto multiply = [&](Count step) {
    engine.multiply(sums, {arguments, stage_of(step), corners.at(first_step + step)});
  };

  RICCI_UNROLL
  for (auto& row : sums) {
    RICCI_UNROLL
    for (auto& sum : row) sum = Problem::Term::identity();
  }
  if constexpr (Problem::stages == 1) {
    static_assert(Problem::Steps::size == 1);
    load(0);
    ptx::copy_commit();
    ptx::copy_wait<0>();
    ptx::sync_block();
    multiply(0);
  } else if constexpr (Problem::drifts) {
    run_drifting<Problem>(steps, load, multiply);
  } else {
    run_in_step<Problem>(steps, load, multiply);
  }
  ptx::sync_block();
}

/// The same. A dynamic sum may be far longer than its splits were chosen for, so it is formed in up to 256 runs, lest
/// its error grow with its length.
template <class Problem, class Sum, int M, int N>
RICCI_DEVICE void sum_tiles(Sum (&sums)[M][N], const Arguments& arguments, Point origin, Count first_step,
                            Count steps) {
  if constexpr (!Dynamic<typename Problem::Steps>) {
    sum_run<Problem>(sums, arguments, origin, first_step, steps);
  } else {
    const Count run = steps < 128 * 256 ? 128 : divide_up(steps, 256);
    Sum earlier[M * N];  // An index that the compiler cannot know keeps it out of the registers.
    RICCI_ROLLED
    for (Count done = 0;; done += run) {
      sum_run<Problem>(sums, arguments, origin, first_step + done, smaller(run, steps - done));
      if (steps <= run) return;
      const int start = ptx::opaque(0);
      RICCI_UNROLL
      for (int i = 0; i < M * N; ++i) {
        Sum& sum = sums[i / N][i % N];
        earlier[start + i] = sum = done == 0 ? sum : Problem::Term::combine(earlier[start + i], sum);
      }
      if (done + run >= steps) return;
    }
  }
}

}  // namespace ricci
