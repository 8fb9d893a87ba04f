// The relay family on wgmma, with persistent blocks. One producer warp has TMA load the tiles, and the consumers
// each take 64 rows, as relay_rows.cuh describes.
//
// A problem also has:
//   Held, Streamed   lists of the tiles that stay for a whole tile of rows, and of those that a stage holds for a step
//   held_bytes, stage_bytes, stages
//   registers        of each consumer's threads
//   overlaps         whether a step's weights are worked out while those of the step before are multiplied
// A tile has its Element, `lines`, `length` and `start`, and TMA's `map` and `corner`. It is a box for each 128 bytes
// of its lines. A streamed one says by `is_scored` whether a sweep that multiplies no weights needs it.
#pragma once

#include "pipeline.cuh"
#include "relay_rows.cuh"

namespace ricci {

template <class Problem>
using RelayRoles = Roles<Problem::tile_m / group_rows>;

template <class Problem>
struct StreamedRing {
  static constexpr int stages = Problem::stages;
  static constexpr int bytes = Problem::stage_bytes;
  static constexpr int start = Problem::held_bytes;
  static constexpr int barriers = start + stages * bytes;
  static constexpr unsigned first_barrier = first_stage_barrier + 1;
  static constexpr int threads = RelayRoles<Problem>::consumer_threads + 32;
};

template <class Problem>
struct HeldRing {
  static constexpr int stages = 1;
  static constexpr int bytes = Problem::held_bytes;
  static constexpr int start = 0;
  static constexpr int barriers = StreamedRing<Problem>::barriers + Problem::stages * sizeof(ptx::Barrier);
  static constexpr unsigned first_barrier = first_stage_barrier;
  static constexpr int threads = RelayRoles<Problem>::consumer_threads + 32;
};

template <class Tile>
struct Boxes {
  static constexpr int length = line_bytes / sizeof(typename Tile::Element);
  static constexpr int count = divide_up(Tile::length, length);
  static constexpr int bytes_each = Tile::lines * line_bytes;

  RICCI_DEVICE static void load(const Arguments& arguments, char* memory, Count batch, Count line, Count place,
                                ptx::Barrier* barrier) {
    RICCI_UNROLL
    for (int box = 0; box < count; ++box) {
      const auto corner = Tile::corner(arguments, batch, line, place + box * length);
      ptx::box_copy(memory + Tile::start + box * bytes_each, Tile::map(arguments), corner.item, barrier);
    }
  }

  /// The descriptor of 16 places of every line, for a product that sums along the lines.
  RICCI_DEVICE static constexpr u64 along(int slice) {
    return swizzled_layout(Tile::start + slice / 4 * bytes_each + slice % 4 * 32);
  }

  /// That of 16 lines from some place on, for one that sums across them.
  RICCI_DEVICE static constexpr u64 across(int slice, int place) {
    return swizzled_layout(Tile::start + place / length * bytes_each + slice * 16 * line_bytes, bytes_each);
  }
};

/// Fills a stage with those of some tiles that are needed, and goes on to the next.
template <bool NeedsAll, class Ring, class Problem, class... Tiles>
RICCI_DEVICE void fill(Stage<Ring>& stage, List<Tiles...> tiles, const Arguments& arguments,
                       const RelayTile<Problem>& work, Count line) {
  stage.acquire();
  if (RelayRoles<Problem>::is_copier()) {
    constexpr int bytes = ((NeedsAll || Tiles::is_scored ? Boxes<Tiles>::count * Boxes<Tiles>::bytes_each : 0) + ...);
    ptx::barrier_arrive_expecting(stage.full(), bytes);
    for_each_type(tiles, [&]<class Tile>(Tile) {
      if constexpr (NeedsAll || Tile::is_scored) {
        Boxes<Tile>::load(arguments, stage.memory(), work.batch, line, Tile::is_scored ? 0 : work.first_column,
                          stage.full());
      }
    });
  }
  stage = stage.next();
}

template <class Problem>
RICCI_DEVICE void produce_tiles(const Arguments& arguments) {
  if (ptx::thread_index() >= RelayRoles<Problem>::consumer_threads + 32) return;
  Stage<HeldRing<Problem>> held;
  Stage<StreamedRing<Problem>> stage;
  RelayTile<Problem>::for_each([&](const RelayTile<Problem>& work) {
    fill<true>(held, typename Problem::Held{}, arguments, work, work.first_row);
    for_each_type(typename Problem::Sweeps{}, [&]<class Sweep>(Sweep) {
      Steps<Problem> steps(arguments, work);
      RICCI_ROLLED
      while (steps.are_left()) {
        fill<multiplies<Sweep>>(stage, typename Problem::Streamed{}, arguments, work, steps.take().first);
      }
    });
  });
  held.acquire_all();
  stage.acquire_all();
}

template <class Problem>
class RelayConsumer : Turns<Problem::tile_m / group_rows> {
  using Rows = RelayRows<Problem, Problem::step_size>;
  using Streamed = Stage<StreamedRing<Problem>>;

 public:
  RICCI_DEVICE explicit RelayConsumer(const Arguments& arguments) : arguments_(arguments) {
    held_.release_all();
    stage_.release_all();
  }

  RICCI_DEVICE void run(const RelayTile<Problem>& work) {
    rows_.start(work, work.first_row + ptx::thread_index() / 32 * 16);
    held_.wait_until_full();
    for_each_type(typename Problem::Sweeps{}, [&]<class Sweep>(Sweep) {
      Steps<Problem> steps(arguments_, work);
      rows_.template open<Sweep>();
      if constexpr (Problem::overlaps && multiplies<Sweep>) {
        sweep_overlapping<Sweep>(steps);
      } else {
        sweep<Sweep>(steps);
      }
      rows_.template close<Sweep>();
    });
    held_ = held_.next();
    rows_.store_results(arguments_, work);
  }

 private:
  template <class Sweep>
  RICCI_DEVICE void sweep(Steps<Problem>& steps) {
    RICCI_ROLLED
    do {
      typename Rows::Fragments fragments;
      score_and_round<Sweep>(fragments, steps);
      finish_step<Sweep>(fragments);
    } while (steps.are_left());
  }

  /// Each turn starts one step's scores and the weightings of the step before, whose stage is held meanwhile.
  template <class Sweep>
  RICCI_DEVICE void sweep_overlapping(Steps<Problem>& steps) {
    typename Rows::Fragments fragments;
    score_and_round<Sweep>(fragments, steps);
    RICCI_ROLLED
    while (steps.are_left()) {
      const Streamed before = stage_;
      stage_ = stage_.next();
      const Step step = begin_step<Sweep>(steps);
      typename Rows::Scores scores;
      pin_all(fragments);
      pin_all(rows_.sums);
      this->take();
      start_scores(scores);
      start_weightings(fragments, before);
      this->pass();
      ptx::wgmma_wait<1>();

      typename Rows::Weights weights;
      weigh<Sweep>(weights, scores, step, steps);
      pin_all(weights);
      wait_in_own_block();
      pin_all(rows_.sums);
      pin_all(fragments);
      before.release();
      Rows::round(fragments, weights);
      rows_.template repair<Sweep>();
    }
    finish_step<Sweep>(fragments);
  }

  template <class Sweep>
  RICCI_DEVICE Step begin_step(Steps<Problem>& steps) {
    const Step step = steps.take();
    rows_.template prefetch_inputs<Sweep, true>(arguments_, step);
    stage_.wait_until_full();
    return step;
  }

  template <class Sweep>
  RICCI_DEVICE void score_and_round(typename Rows::Fragments& fragments, Steps<Problem>& steps) {
    const Step step = begin_step<Sweep>(steps);
    typename Rows::Scores scores;
    this->take();
    start_scores(scores);
    this->pass();
    ptx::wgmma_wait<0>();
    typename Rows::Weights weights;
    weigh<Sweep>(weights, scores, step, steps);
    if constexpr (multiplies<Sweep>) Rows::round(fragments, weights);
    if constexpr (!Problem::overlaps) rows_.template repair<Sweep>();
  }

  template <class Sweep>
  RICCI_DEVICE void finish_step(typename Rows::Fragments& fragments) {
    if constexpr (multiplies<Sweep>) {
      pin_all(fragments);
      pin_all(rows_.sums);
      this->take();
      start_weightings(fragments, stage_);
      this->pass();
      ptx::wgmma_wait<0>();
      pin_all(rows_.sums);
    }
    stage_.release();
    stage_ = stage_.next();
  }

  /// The next rows can be loaded as soon as the last scores are done.
  template <class Sweep>
  RICCI_DEVICE void weigh(typename Rows::Weights& weights, typename Rows::Scores& scores, Step step,
                          const Steps<Problem>& steps) {
    pin_all(scores);
    if (Sweep::is_last && !steps.are_left()) held_.release();
    rows_.template weigh<Sweep>(weights, arguments_, scores, step, 0);
  }

  RICCI_DEVICE void start_scores(typename Rows::Scores& scores) const {
    const u32 left = matrix_start(held_.memory() + group_ * group_rows * line_bytes);
    const u32 right = matrix_start(stage_.memory());
    ptx::wgmma_fence();
    for_each_type(typename Problem::Scores{}, [&]<class Score>(Score) {
      RICCI_UNROLL
      for (int slice = 0; slice < Score::depth / 16; ++slice) {
        ptx::wgmma_on_shared<factors_in<typename Score::Left::Element>, Problem::step_size>(
            scores[Score::number], Boxes<typename Score::Left>::along(slice) + left,
            Boxes<typename Score::Right>::along(slice) + right, slice > 0);
      }
    });
    ptx::wgmma_commit();
  }

  RICCI_DEVICE void start_weightings(const typename Rows::Fragments& fragments, Streamed stage) {
    const u32 start = matrix_start(stage.memory());
    ptx::wgmma_fence();
    for_each_type(typename Problem::Weightings{}, [&]<class Weighting>(Weighting) {
      using Last = typename Weighting::Last;
      RICCI_UNROLL
      for (int slice = 0; slice < Problem::step_size / 16; ++slice) {
        start_product<factors_in<typename Last::Element>, Problem::tile_n, true>(
            rows_.sums[Weighting::number], fragments[Weighting::number][slice],
            [&](int column) { return Boxes<Last>::across(slice, column) + start; }, true);
      }
    });
    ptx::wgmma_commit();
  }

  const Arguments& arguments_;
  unsigned group_ =
      ptx::shuffle(RelayRoles<Problem>::group_index(), 0);  ///< So known to be uniform, which saves registers.
  Stage<HeldRing<Problem>> held_;
  Streamed stage_;
  Rows rows_;
};

template <class Problem>
RICCI_DEVICE void relay(const Arguments& arguments) {
  // The barrier of the held tiles follows those of the stages.
  if (ptx::thread_index() <= Problem::stages) {
    ptx::barrier_init(Stage<StreamedRing<Problem>>{ptx::thread_index()}.full(), 1);
    ptx::fence_async_proxy();
  }
  ptx::sync_block();
  RelayRoles<Problem>::template take<Problem::registers, 24>(
      [&] {
        RelayConsumer<Problem> consumer(arguments);
        RelayTile<Problem>::for_each([&](const RelayTile<Problem>& work) { consumer.run(work); });
      },
      [&] { produce_tiles<Problem>(arguments); });
}

}  // namespace ricci
