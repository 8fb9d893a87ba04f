// The two ways for the gemm family's left factor to reach its slabs, and the work of the warps that fetch.
//
// A *feed* is made for each job, and has:
//   arrivals, bulk_bytes   what it adds to the barrier of each stage
//   fetch                  starts its copies for one step
//   load_halves            reads a slice of 16-bit floats from a slab, as wgmma takes it
#pragma once

#include "gemm_pipeline.cuh"

namespace ricci {

/// One thread starts all bulk copies.
RICCI_DEVICE bool is_copier() { return ptx::thread_index() == team_threads; }

/// Copies the factor as it is, straight from the caller's tensor, which the problem describes as Left.
template <class Problem>
class StreamedFeed {
  using Left = typename Problem::Left;
  using Depth = typename Problem::Depth;
  static constexpr int rounds = Slab<Left>::rounds;
  static constexpr int rows = Left::along_rows ? 1 : rounds;
  static_assert(Slab<Left>::columns == Problem::step_depth);

 public:
  static constexpr int arrivals = team_threads;
  static constexpr int bulk_bytes = 0;

  RICCI_DEVICE explicit StreamedFeed(const Job<Problem>& job) {
    using Rows = typename Problem::Rows;
    constexpr Count last_row = Rows::size - (Left::along_rows ? Left::width : 1);
    const Slab<Left> slab(nullptr, ptx::thread_index());
    const Index entry = Left::offset(Problem::Batch::at(job.batch));
    RICCI_UNROLL
    for (int round = 0; round < rows; ++round) {
      row_offsets_[round] = entry + Left::offset(Rows::at(smaller(job.first_row() + slab.row(round), last_row)));
    }
  }

  RICCI_DEVICE void fetch(const Arguments& arguments, Count step, Stage<Problem> stage) const {
    const Slab<Left> slab(stage.slab(), ptx::thread_index());
    RICCI_UNROLL_BY(Left::along_rows ? 4 : rows)
    for (int round = 0; round < rounds; ++round) {
      const Count k = step * Problem::step_depth + slab.column(round);
      const bool inside = Depth::size % Problem::step_depth == 0 || k < Depth::size;
      const Index offset = row_offsets_[round % rows] + Left::offset(Depth::at(inside ? k : 0));
      ptx::copy_async<sizeof(Access<Left>)>(slab.access(round), Left::data(arguments) + offset, inside);
    }
    ptx::barrier_arrive_after_copies(stage.filled());
  }

  RICCI_DEVICE static void load_halves(u32 (&fragment)[4], char* memory, int slice) {
    const Count thread = ptx::thread_index();
    const Count row = first_warp_row(thread) + (Left::along_rows ? thread & 8 : thread % 16);
    const Count column = thread % 32 / 16 * 8 + (Left::along_rows ? thread % 8 : 0);
    ptx::load_matrices<Left::along_rows>(fragment, &Slab<Left>(memory, thread).at(row, column + 16 * slice));
  }

 private:
  Index row_offsets_[rows];  ///< Rows past the end read the last ones again.
};

/// Copies the factor from `packed_left`, whose tiles are slabs.
template <class Problem>
class PackedFeed {
  using Layout = Packing<typename Problem::Format, slab_rows>;
  static_assert(Layout::step_bytes <= slab_bytes);

 public:
  static constexpr int arrivals = 0;
  static constexpr int bulk_bytes = team_groups * Layout::step_bytes;

  RICCI_DEVICE explicit PackedFeed(const Job<Problem>& job)
      : first_slab_((job.batch * Problem::down + job.row_tile) * team_groups) {}

  RICCI_DEVICE void fetch(const Arguments& arguments, Count step, Stage<Problem> stage) const {
    if (!is_copier()) return;
    RICCI_UNROLL
    for (unsigned group = 0; group < team_groups; ++group) {
      const u64 offset = Layout::offset(first_slab_ + group, Problem::steps, step);
      ptx::bulk_copy(stage.slab(group), Problem::packed_left(arguments) + offset, Layout::step_bytes, stage.filled());
    }
  }

  /// The slices of all pieces are numbered together.
  RICCI_DEVICE static void load_halves(u32 (&fragment)[4], char* memory, int slice) {
    const Count thread = ptx::thread_index();
    const Count place = thread % 32 / 16 * Layout::chunk_bytes + (first_warp_row(thread) + thread % 16) * 16;
    ptx::load_matrices<false>(fragment, memory + place + slice * Layout::slice_bytes);
  }

 private:
  Count first_slab_;
};

/// Each warpgroup that fetches fills the slabs of one that multiplies. The right factor comes from `packed_right`.
template <class Problem>
RICCI_DEVICE void fetch_jobs(const Arguments& arguments) {
  using Feed = typename Problem::Feed;
  using Layout = RightPacking<Problem>;
  Stage<Problem> stage;
  for (Count number = ptx::block_index(); number < Job<Problem>::count; number += ptx::block_count()) {
    const auto job = Job<Problem>::at(number);
    const Feed feed(job);
    RICCI_ROLLED
    for (Count step = job.first_step; step < job.end_step; ++step, stage = stage.next()) {
      stage.acquire();
      if (is_copier()) {
        const u64 offset = Layout::offset(job.batch * Problem::across + job.column_tile, Problem::steps, step);
        ptx::barrier_arrive_expecting(stage.filled(), Layout::step_bytes + Feed::bulk_bytes);
        ptx::bulk_copy(stage.right(), Problem::packed_right(arguments) + offset, Layout::step_bytes, stage.filled());
      }
      feed.fetch(arguments, step, stage);
    }
  }
  // Leaves no copy in flight, and no gate half open.
  RICCI_ROLLED
  for (int i = 0; i < Problem::stages; ++i, stage = stage.next()) stage.acquire();
}

}  // namespace ricci
