// The gemm family: a product on wgmma, with persistent blocks. A block is two producer warpgroups, which load, and
// two consumer warpgroups, which multiply.
//
// A problem has LeftFeed, RightFeed and Engine, and what they and gemm_results.cuh ask for.
#pragma once

#include "gemm_engines.cuh"
#include "gemm_feeds.cuh"
#include "gemm_results.cuh"

namespace ricci {

/// A work tile's last stage is held until its staging tiles have carried the tile out.
template <class Problem>
RICCI_DEVICE void consume_together(const Arguments& arguments) {
  GemmStage<Problem>::release_all();
  const typename Problem::Engine engine{};
  GemmStage<Problem> stage;
  const Groups<Problem> groups(arguments);
  for (Count number = ptx::block_index(); number < groups.work_tiles(); number += ptx::block_count()) {
    const auto work = WorkTile<Problem>::at(groups, number);
    Sums<Problem> sums = {};
    engine.add_steps(sums, stage, work.steps());
    run_epilogue<Problem>(sums, arguments, work, stage.staging());
    stage.release();
    stage = stage.next();
  }
}

/// The consumers take the block's work tiles in turn. A barrier tells only the parity of its phase, so neither may wait
/// for a stage before the other has seen all of its own.
template <class Problem>
RICCI_DEVICE void consume_in_turns(const Arguments& arguments) {
  if (group_index() == 0) GemmStage<Problem>::release_all();
  const GemmTurns turns;
  GemmStage<Problem> stage;
  const Groups<Problem> groups(arguments);
  const Count stride = ptx::block_count();
  for (Count first = ptx::block_index(); first < groups.work_tiles(); first += consumer_groups * stride) {
    const Count number = first + group_index() * stride;
    const auto work = WorkTile<Problem>::at(groups, number);
    if (number >= stride) stage = stage.after(WorkTile<Problem>::at(groups, number - stride).steps());
    GemmTurns::take();
    if (number >= groups.work_tiles()) {
      GemmTurns::pass();
      return;
    }
    Sums<Problem> sums = {};
    DirectEngine<Problem>::start_steps(sums, stage, work.steps());
    GemmTurns::pass();
    DirectEngine<Problem>::finish(sums);
    stage.release();
    stage = stage.next();
    run_epilogue<Problem>(sums, arguments, work, ptx::shared_memory() + group_index() * staging_bytes);
  }
}

template <class Problem>
RICCI_DEVICE void consume(const Arguments& arguments) {
  if constexpr (plays_ping_pong<Problem>) {
    consume_in_turns<Problem>(arguments);
  } else {
    consume_together<Problem>(arguments);
  }
}

template <class Problem>
RICCI_DEVICE void gemm(const Arguments& arguments) {
  if (ptx::thread_index() < Problem::stages) {
    const GemmStage<Problem> stage{{ptx::thread_index()}};
    ptx::barrier_init(stage.full(), 1 + Problem::LeftFeed::arrivals);
    ptx::barrier_init(stage.empty(), 1);
    ptx::fence_async_proxy();
  }
  if constexpr (Problem::cluster_size == 1) {
    ptx::sync_block();
  } else {
    ptx::sync_cluster();
  }
  GemmRoles::take<200, 56>([&] { consume<Problem>(arguments); }, [&] { produce<Problem>(arguments); });
}

}  // namespace ricci
