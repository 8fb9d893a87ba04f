// The gemm family: a product on wgmma, with persistent blocks. A block is two producer warpgroups, which load, and
// two consumer warpgroups, which multiply.
//
// A problem has LeftFeed, RightFeed and Engine, and what they and gemm_results.cuh ask for. It also lists its Addends:
// further products that go into its sums, each with its own LeftMap, RightMap and K, and a `weight`.
#pragma once

#include "gemm_engines.cuh"
#include "gemm_feeds.cuh"
#include "gemm_results.cuh"

namespace ricci {

/// The problem as it is for the steps of an addend.
template <class Problem, class Addend>
struct Adding : Problem {
  using LeftMap = typename Addend::LeftMap;
  using RightMap = typename Addend::RightMap;
  using K = typename Addend::K;
  using LeftFeed = TmaLeft<Adding>;
  using RightFeed = TmaRight<Adding>;
};

/// Each producer warpgroup fills the staging tiles of one consumer, unless the copier does it all.
template <class Problem>
RICCI_DEVICE void feed_steps(const Arguments& arguments, const WorkTile<Problem>& work, GemmStage<Problem>& stage,
                             bool is_own) {
  using LeftFeed = typename Problem::LeftFeed;
  constexpr bool multicasts = Problem::cluster_size == 2;
  const LeftFeed left(arguments, work);
  const typename Problem::RightFeed right(arguments, work);
  RICCI_ROLLED
  for (Count step = work.first_step; step < work.end_step; ++step, stage = stage.next()) {
    stage.acquire();
    if (GemmRoles::is_copier()) {
      if constexpr (multicasts) ptx::barrier_arrive_in_partner(stage.empty());
      // Results may have left through the staging tiles that TMA is about to fill.
      if constexpr (LeftFeed::bulk_bytes > 0 && !plays_ping_pong<Problem>) ptx::fence_async_proxy();
      ptx::barrier_arrive_expecting(stage.full(), GemmStage<Problem>::right_bytes + LeftFeed::bulk_bytes);
      if constexpr (!multicasts) right.load(arguments, step, stage);
    }
    left.load(arguments, step, stage, is_own);
    if (multicasts && GemmRoles::is_copier()) {
      ptx::barrier_wait(stage.empty(), stage.parity);
      right.load(arguments, step, stage);
    }
  }
}

template <class Problem>
RICCI_DEVICE void produce(const Arguments& arguments) {
  GemmStage<Problem> stage;
  const Groups<Problem> groups(arguments);
  unsigned turn = 0;
  for (Count number = ptx::block_index(); number < groups.work_tiles(); number += ptx::block_count(), ++turn) {
    const bool is_own = !plays_ping_pong<Problem> || turn % consumer_groups == group_index();
    const auto work = WorkTile<Problem>::at(groups, number);
    feed_steps(arguments, work, stage, is_own);
    for_each_type(typename Problem::Addends{}, [&]<class Addend>(Addend) {
      using Own = Adding<Problem, Addend>;
      GemmStage<Own> own{{stage.index, stage.parity}};
      feed_steps(arguments, WorkTile<Own>::at(Groups<Own>(arguments), number), own, is_own);
      stage = {{own.index, own.parity}};
    });
    // The tile's last steps take about as long as memory does to answer.
    if (is_own) StagingReader<Problem>(arguments, work, nullptr).prefetch_inputs();
  }
  stage.acquire_all();
  if constexpr (Problem::cluster_size == 2) ptx::sync_cluster();
}

template <int Size>
RICCI_DEVICE void scale_sums(f32 (&sums)[Size], f32 factor) {
  RICCI_UNROLL
  for (int i = 0; i < Size; ++i) sums[i] *= factor;
}

/// Adds the steps of a work tile and of its addends. It calls `seen` once it has waited for all their stages, of which
/// it still holds the last.
template <class Problem, class Seen>
RICCI_DEVICE void sum_tile(Sums<Problem>& sums, GemmStage<Problem>& stage, const typename Problem::Engine& engine,
                           const Arguments& arguments, const WorkTile<Problem>& work, Seen seen) {
  constexpr bool is_alone = is_same<typename Problem::Addends, List<>>;
  engine.add(sums, stage, arguments, work, [&] {
    if (is_alone) seen();
  });
  for_each_type(typename Problem::Addends{}, [&]<class Addend>(Addend) {
    using Own = Adding<Problem, Addend>;
    stage.release();
    GemmStage<Own> own = GemmStage<Own>{{stage.index, stage.parity}}.next();
    scale_sums(sums, 1 / Addend::weight());
    DirectEngine<Own>::add_some(sums, own, Groups<Own>(arguments).steps(), [] {});
    scale_sums(sums, Addend::weight());
    stage = {{own.index, own.parity}};
  });
  if constexpr (!is_alone) seen();
}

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
    sum_tile(sums, stage, engine, arguments, work, [] {});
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
  Count added_steps = 0;
  for_each_type(typename Problem::Addends{},
                [&]<class Addend>(Addend) { added_steps += Groups<Adding<Problem, Addend>>(arguments).steps(); });
  const Count stride = ptx::block_count();
  for (Count first = ptx::block_index(); first < groups.work_tiles(); first += consumer_groups * stride) {
    const Count number = first + group_index() * stride;
    const auto work = WorkTile<Problem>::at(groups, number);
    if (number >= stride) stage = stage.after(WorkTile<Problem>::at(groups, number - stride).steps() + added_steps);
    GemmTurns::take();
    if (number >= groups.work_tiles()) {
      GemmTurns::pass();
      return;
    }
    Sums<Problem> sums = {};
    sum_tile(sums, stage, {}, arguments, work, [] { GemmTurns::pass(); });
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
