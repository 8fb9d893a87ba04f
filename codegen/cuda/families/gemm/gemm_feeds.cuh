// The ways for the gemm family's factors to reach shared memory, and the work of the warps that fetch.
//
// A *feed* is made for each job, and has `fetch`, which starts its copies for one step. A problem's LeftFeed also has:
//   arrivals, bulk_bytes   what it adds to the barrier of each stage
//   load_halves            reads a slice of 16-bit floats from a slab, as wgmma takes it
// Its RightFeed has:
//   along_columns          whether its lines in shared memory run along the columns rather than the depth
//   matrix                 wgmma's descriptor of a slice of a piece from some column on, less the stage's address
#pragma once

#include "gemm_results.cuh"

namespace ricci {

/// One thread starts all bulk copies.
RICCI_DEVICE bool is_copier() { return ptx::thread_index() == team_threads; }

/// Copies the factor as it is, straight from the caller's tensor, which the problem describes as Left.
template <class Problem>
class StreamedLeft {
  using Left = typename Problem::Left;
  using Depth = typename Problem::Depth;
  static constexpr int rounds = Slab<Left>::rounds;
  static constexpr int rows = Left::along_rows ? 1 : rounds;
  static_assert(Slab<Left>::columns == Problem::step_depth);

 public:
  static constexpr int arrivals = team_threads;
  static constexpr int bulk_bytes = 0;

  RICCI_DEVICE explicit StreamedLeft(const Job<Problem>& job) {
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
class PackedLeft {
  using Layout = Packing<typename Problem::Format, slab_rows>;
  static_assert(Layout::step_bytes <= slab_bytes);

 public:
  static constexpr int arrivals = 0;
  static constexpr int bulk_bytes = team_groups * Layout::step_bytes;

  RICCI_DEVICE explicit PackedLeft(const Job<Problem>& job)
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

// A factor of 16-bit floats may be *mapped*: the copy engine takes each step straight from the caller's tensor, as
// lines of 128 bytes. The chunks of each line are swizzled, so that those of 8 lines in a row lie in different banks.
// The problem's LeftMap or RightMap has that `map`, and `corner`, the place in it of a step's first element.

template <class Problem>
class MappedLeft {
  using Map = typename Problem::LeftMap;

 public:
  static constexpr int arrivals = 0;
  static constexpr int bulk_bytes = team_groups * slab_rows * slab_row_bytes;

  RICCI_DEVICE explicit MappedLeft(const Job<Problem>& job) : batch_(job.batch), first_row_(job.first_row()) {}

  RICCI_DEVICE void fetch(const Arguments& arguments, Count step, Stage<Problem> stage) const {
    if (!is_copier()) return;
    RICCI_UNROLL
    for (unsigned group = 0; group < team_groups; ++group) {
      const Count row = first_row_ + group * slab_rows;
      const auto corner = Map::corner(batch_, row, step * Problem::step_depth);
      ptx::box_copy(stage.slab(group), Map::map(arguments), corner.item, stage.filled());
    }
  }

  RICCI_DEVICE static void load_halves(u32 (&fragment)[4], char* memory, int slice) {
    const Count thread = ptx::thread_index();
    const Count row = first_warp_row(thread) + (Map::along_lines ? thread & 8 : thread % 16);
    const Count depth = 16 * slice + thread % 32 / 16 * 8;
    const Count line = Map::along_lines ? depth + thread % 8 : row;
    const Count chunk = (Map::along_lines ? row : depth) / 8 ^ thread % 8;
    ptx::load_matrices<Map::along_lines>(fragment, memory + line * slab_row_bytes + chunk * 16);
  }

 private:
  Count batch_;
  Count first_row_;
};

/// The descriptor of a matrix at some offset, with these steps between the pieces of a line and between 8 lines.
RICCI_DEVICE constexpr u64 matrix_layout(u64 offset, u64 chunk_step, u64 line_step) {
  return offset / 16 | chunk_step / 16 << 16 | line_step / 16 << 32;
}

/// Which of its sharers' equal parts of the right factor this block fetches.
template <class Problem>
RICCI_DEVICE unsigned own_share() {
  return ptx::block_index() % Problem::sharers;
}

/// Copies the factor from `packed_right`.
template <class Problem>
class PackedRight {
  using Layout = RightPacking<Problem>;

 public:
  static constexpr bool along_columns = false;

  RICCI_DEVICE explicit PackedRight(const Job<Problem>& job) : tile_(job.batch * Problem::across + job.column_tile) {}

  RICCI_DEVICE void fetch(const Arguments& arguments, Count step, Stage<Problem> stage) const {
    constexpr int bytes = Layout::step_bytes / Problem::sharers;
    const unsigned start = own_share<Problem>() * bytes;
    const u8* const first = Problem::packed_right(arguments) + Layout::offset(tile_, Problem::steps, step);
    ptx::bulk_copy<Problem::sharers>(stage.right() + start, first + start, bytes, stage.filled());
  }

  RICCI_DEVICE static u64 matrix(int piece, int slice, int column) {
    const int offset = piece * Layout::piece_bytes + slice * Layout::slice_bytes + column * 16;
    return matrix_layout(offset, Layout::chunk_bytes, 128);
  }

 private:
  Count tile_;
};

/// If the factor's fastest axis is among its columns, a line holds 64 of them, and each 64 have a box of their own.
template <class Problem>
class MappedRight {
  using Map = typename Problem::RightMap;
  static constexpr int share = Problem::tile_columns / Problem::sharers;
  static constexpr int box_columns = Map::along_lines ? slab_row_bytes / 2 : share;
  static_assert(share % box_columns == 0);

 public:
  static constexpr bool along_columns = Map::along_lines;

  RICCI_DEVICE explicit MappedRight(const Job<Problem>& job) : batch_(job.batch), first_column_(job.first_column()) {}

  RICCI_DEVICE void fetch(const Arguments& arguments, Count step, Stage<Problem> stage) const {
    RICCI_UNROLL
    for (int box = 0; box < share / box_columns; ++box) {
      const unsigned column = own_share<Problem>() * share + box * box_columns;
      const auto corner = Map::corner(batch_, first_column_ + column, step * Problem::step_depth);
      ptx::box_copy<Problem::sharers>(stage.right() + column * slab_row_bytes, Map::map(arguments), corner.item,
                                      stage.filled());
    }
  }

  RICCI_DEVICE static u64 matrix(int /*piece*/, int slice, int column) {
    constexpr u64 swizzled = u64{1} << 62;
    constexpr int slice_bytes = along_columns ? 16 * slab_row_bytes : 32;
    constexpr int chunk_step = along_columns ? box_columns * slab_row_bytes : 16;
    return swizzled | matrix_layout(column * slab_row_bytes + slice * slice_bytes, chunk_step, u64{8} * slab_row_bytes);
  }

 private:
  Count batch_;
  Count first_column_;
};

/// Each warpgroup that fetches fills the slabs of one that multiplies, unless the copier does it all.
template <class Problem>
RICCI_DEVICE void fetch_jobs(const Arguments& arguments) {
  using LeftFeed = typename Problem::LeftFeed;
  constexpr bool is_paired = Problem::sharers == 2;
  Stage<Problem> stage;
  for (Count number = ptx::block_index(); number < Job<Problem>::count; number += ptx::block_count()) {
    const auto job = Job<Problem>::at(number);
    const LeftFeed left(job);
    const typename Problem::RightFeed right(job);
    RICCI_ROLLED
    for (Count step = job.first_step; step < job.end_step; ++step, stage = stage.next()) {
      stage.acquire();
      if (is_copier()) {
        if constexpr (is_paired) ptx::barrier_arrive_in_partner(stage.vacated());
        // Results may have left through the slabs that the copy engine is about to fill.
        if constexpr (LeftFeed::bulk_bytes > 0) ptx::fence_async_proxy();
        ptx::barrier_arrive_expecting(stage.filled(), Stage<Problem>::right_bytes + LeftFeed::bulk_bytes);
        if constexpr (!is_paired) right.fetch(arguments, step, stage);
      }
      left.fetch(arguments, step, stage);
      if (is_paired && is_copier()) {
        ptx::barrier_wait(stage.vacated(), stage.parity);
        right.fetch(arguments, step, stage);
      }
    }
    // The tile's last steps take about as long as memory does to answer.
    SlabReader<Problem>(arguments, job, nullptr).prefetch_inputs();
  }
  // Leaves no copy in flight, and no gate half open.
  RICCI_ROLLED
  for (int i = 0; i < Problem::stages; ++i, stage = stage.next()) stage.acquire();
  if constexpr (is_paired) ptx::sync_pair();
}

}  // namespace ricci
