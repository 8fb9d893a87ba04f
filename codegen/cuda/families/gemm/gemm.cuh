// The gemm family: a product on wgmma, with persistent blocks. A block is two warpgroups that fetch and two that
// multiply.
//
// A problem has LeftFeed, RightFeed and Engine, and what they and gemm_results.cuh ask for.
#pragma once

#include "gemm_engines.cuh"
#include "gemm_feeds.cuh"
#include "gemm_results.cuh"

namespace ricci {

/// The work of the warps that multiply. A job's last stage is held until its slabs have carried the tile out.
template <class Problem>
RICCI_DEVICE void multiply_jobs(const Arguments& arguments) {
  RICCI_ROLLED
  for (unsigned index = 0; index < Problem::stages; ++index) Stage<Problem>{index}.release();

  const typename Problem::Engine engine{};
  Stage<Problem> stage;
  for (Count number = ptx::block_index(); number < Job<Problem>::count; number += ptx::block_count()) {
    const auto job = Job<Problem>::at(number);
    Sums<Problem> sums = {};
    engine.add_steps(sums, stage, job.end_step - job.first_step);
    if constexpr (is_same<typename Problem::Format, ScaledFormat>) engine.unscale(sums, arguments, job);
    finish_tile<Problem>(sums, arguments, job, stage.slab());
    stage.release();
    stage = stage.next();
  }
}

template <class Problem>
RICCI_DEVICE void gemm(const Arguments& arguments) {
  if (ptx::thread_index() < Problem::stages) {
    const Stage<Problem> stage{ptx::thread_index()};
    ptx::barrier_init(stage.filled(), 1 + Problem::LeftFeed::arrivals);
    ptx::barrier_init(stage.vacated(), 1);
    ptx::fence_async_proxy();
  }
  if constexpr (Problem::sharers == 1) {
    ptx::sync_block();
  } else {
    ptx::sync_pair();
  }
  if (ptx::thread_index() < team_threads) {
    ptx::claim_registers<200>();
    multiply_jobs<Problem>(arguments);
  } else {
    ptx::shed_registers<56>();
    fetch_jobs<Problem>(arguments);
  }
}

}  // namespace ricci
