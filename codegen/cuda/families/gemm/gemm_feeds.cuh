// The ways for the gemm family's factors to reach shared memory.
//
// A *feed* is made for each work tile, and has `load`, which starts its copies for one step. A problem's LeftFeed is
// told whether this thread's warpgroup serves a consumer of that tile, and also has:
//   staged_bytes           what it fills of a staging tile
//   arrivals, bulk_bytes   what it adds to the barrier of each stage
//   load_halves            reads a slice of 16-bit floats or of bytes from a staging tile, as wgmma takes it
// Its RightFeed has:
//   along_n   whether its lines in shared memory run along N rather than K
//   matrix    wgmma's descriptor of a slice of a piece from some column on, less the stage's address
#pragma once

#include "gemm_results.cuh"

namespace ricci {

/// Copies the factor as it is, straight from the caller's tensor, which the problem describes as Left. A Guard, as in
/// `left_element`, is the same all along an access.
template <class Problem>
class CpAsyncLeft {
  using Left = typename Problem::Left;

  static constexpr int rounds = StagingTile<Left>::rounds;
  static constexpr int rows = Left::along_m ? 1 : rounds;
  static_assert(StagingTile<Left>::columns == Problem::tile_k);

 public:
  static constexpr int arrivals = Problem::tile_groups * group_threads;
  static constexpr int bulk_bytes = 0;
  static constexpr int staged_bytes = staging_bytes;

  RICCI_DEVICE CpAsyncLeft(const Arguments& arguments, const WorkTile<Problem>& work) {
    const Groups<Problem> groups(arguments);
    const Count last_row = groups.m.size - (Left::along_m ? Left::width : 1);
    const StagingTile<Left> staging(nullptr, ptx::thread_index());
    const Point entry = groups.batch.at(work.batch);
    RICCI_UNROLL
    for (int round = 0; round < rows; ++round) {
      rows_[round] = entry + groups.m.at(smaller(work.first_row() + staging.row(round), last_row));
      row_offsets_[round] = Left::offset(locate(arguments, rows_[round]));
    }
  }

  RICCI_DEVICE void load(const Arguments& arguments, Count step, GemmStage<Problem> stage, bool is_own) const {
    if (!is_own) return;
    const auto depths = Groups<Problem>(arguments).k;
    const StagingTile<Left> staging(stage.staging(), ptx::thread_index());
    RICCI_UNROLL_BY(Left::along_m ? 4 : rows)
    for (int round = 0; round < rounds; ++round) {
      const Count k = step * Problem::tile_k + staging.column(round);
      bool inside = is_in_tiled<Problem::tile_k>(depths, k);
      const Point depth = depths.at(inside ? k : 0);
      const Index offset = row_offsets_[round % rows] + Left::offset(locate(arguments, depth));
      const auto* source = Left::data(arguments) + offset;
      if constexpr (requires { typename Problem::Guard; }) {
        const auto guard = evaluate<typename Problem::Guard>(arguments, rows_[round % rows], depth)[0];
        inside = inside && guard.v0.byte != 0;
        source += guard.v1;
      }
      ptx::copy_async<sizeof(Access<Left>)>(staging.access(round), source, inside);
    }
    ptx::barrier_arrive_after_copies(stage.full());
  }

  RICCI_DEVICE static void load_halves(u32 (&fragment)[4], char* memory, int slice) {
    const Count thread = ptx::thread_index();
    const Count row = first_warp_row(thread) + (Left::along_m ? thread & 8 : thread % 16);
    const Count column = thread % 32 / 16 * 8 + (Left::along_m ? thread % 8 : 0);
    ptx::load_matrices<Left::along_m>(fragment, &StagingTile<Left>(memory, thread).at(row, column + 16 * slice));
  }

 private:
  Point rows_[rows];  ///< Those past the end are the last ones again.
  Index row_offsets_[rows];
};

/// Copies the factor from `packed_left`, whose tiles are staging tiles.
template <class Problem>
class PackedLeft {
  using Layout = Packing<typename Problem::Format, staging_rows>;
  static_assert(Layout::step_bytes <= staging_bytes);

 public:
  static constexpr int arrivals = 0;
  static constexpr int staged_bytes = Layout::step_bytes;
  static constexpr int bulk_bytes = Problem::tile_groups * staged_bytes;

  RICCI_DEVICE PackedLeft(const Arguments& arguments, const WorkTile<Problem>& work)
      : first_tile_((work.batch * Groups<Problem>(arguments).m_tiles() + work.m_tile) * Problem::tile_groups) {}

  RICCI_DEVICE void load(const Arguments& arguments, Count step, GemmStage<Problem> stage, bool /*is_own*/) const {
    if (!GemmRoles::is_copier()) return;
    RICCI_UNROLL
    for (unsigned group = 0; group < Problem::tile_groups; ++group) {
      const u64 offset = Layout::offset(first_tile_ + group, Groups<Problem>(arguments).steps(), step);
      ptx::bulk_copy(stage.staging(group), Problem::packed_left(arguments) + offset, Layout::step_bytes, stage.full());
    }
  }

  /// The slices of all pieces are numbered together.
  RICCI_DEVICE static void load_halves(u32 (&fragment)[4], char* memory, int slice) {
    const Count thread = ptx::thread_index();
    const Count place = thread % 32 / 16 * Layout::chunk_bytes + (first_warp_row(thread) + thread % 16) * 16;
    ptx::load_matrices<false>(fragment, memory + place + slice * Layout::slice_bytes);
  }

 private:
  Count first_tile_;
};

// TMA may take each step of a factor of 16-bit floats or of bytes straight from the caller's tensor, as swizzled lines.
// The problem's LeftMap or RightMap has that `map`, and `corner`, the place in it of a step's first element.

template <class Problem>
class TmaLeft {
  using Map = typename Problem::LeftMap;

 public:
  static constexpr int arrivals = 0;
  static constexpr int staged_bytes = staging_rows * staging_row_bytes;
  static constexpr int bulk_bytes = Problem::tile_groups * staged_bytes;

  RICCI_DEVICE TmaLeft(const Arguments& /*arguments*/, const WorkTile<Problem>& work)
      : batch_(work.batch), first_row_(work.first_row()) {}

  RICCI_DEVICE void load(const Arguments& arguments, Count step, GemmStage<Problem> stage, bool /*is_own*/) const {
    if (!GemmRoles::is_copier()) return;
    RICCI_UNROLL
    for (unsigned group = 0; group < Problem::tile_groups; ++group) {
      const Count row = first_row_ + group * staging_rows;
      const auto corner = Map::corner(arguments, batch_, row, step * Problem::tile_k);
      ptx::box_copy(stage.staging(group), Map::map(arguments), corner.item, stage.full());
    }
  }

  RICCI_DEVICE static void load_halves(u32 (&fragment)[4], char* memory, int slice) {
    const Count thread = ptx::thread_index();
    const Count row = first_warp_row(thread) + (Map::along_lines ? thread & 8 : thread % 16);
    const Count depth = 16 * slice + thread % 32 / 16 * 8;
    const Count line = Map::along_lines ? depth + thread % 8 : row;
    const Count chunk = (Map::along_lines ? row : depth) / 8 ^ thread % 8;
    ptx::load_matrices<Map::along_lines>(fragment, memory + line * staging_row_bytes + chunk * 16);
  }

 private:
  Count batch_;
  Count first_row_;
};

/// Which of its cluster's equal parts of the right factor this block loads.
template <class Problem>
RICCI_DEVICE unsigned own_share() {
  return ptx::block_index() % Problem::cluster_size;
}

/// Copies the factor from `packed_right`.
template <class Problem>
class PackedRight {
  using Layout = RightPacking<Problem>;

 public:
  static constexpr bool along_n = false;

  RICCI_DEVICE PackedRight(const Arguments& arguments, const WorkTile<Problem>& work)
      : tile_(work.batch * Groups<Problem>(arguments).n_tiles() + work.n_tile) {}

  RICCI_DEVICE void load(const Arguments& arguments, Count step, GemmStage<Problem> stage) const {
    constexpr int bytes = Layout::step_bytes / Problem::cluster_size;
    const unsigned start = own_share<Problem>() * bytes;
    const u8* const first =
        Problem::packed_right(arguments) + Layout::offset(tile_, Groups<Problem>(arguments).steps(), step);
    ptx::bulk_copy<Problem::cluster_size>(stage.right() + start, first + start, bytes, stage.full());
  }

  RICCI_DEVICE static u64 matrix(int piece, int slice, int column) {
    const int offset = piece * Layout::piece_bytes + slice * Layout::slice_bytes + column * 16;
    return matrix_layout(offset, Layout::chunk_bytes, 128);
  }

 private:
  Count tile_;
};

/// If the factor's fastest axis is among its columns, a line holds 64 of them, and each 64 have a box of their own. If
/// the problem has the body Pick, that gives the position on the map's last dimension for each entry of the batch.
template <class Problem>
class TmaRight {
  using Map = typename Problem::RightMap;
  static constexpr int share = has_sibling<Problem> ? Problem::tile_n : Problem::tile_n / Problem::cluster_size;
  static constexpr int box_columns = Map::along_lines ? staging_row_bytes / 2 : share;
  static constexpr bool gathers = requires { typename Problem::Pick; };
  static_assert(share % box_columns == 0);

 public:
  static constexpr bool along_n = Map::along_lines;

  RICCI_DEVICE TmaRight([[maybe_unused]] const Arguments& arguments, const WorkTile<Problem>& work)
      : batch_(work.batch), first_column_(work.first_column()) {
    if constexpr (gathers) picked_ = evaluate<typename Problem::Pick>(arguments, Problem::Batch::at(batch_), {})[0];
  }

  RICCI_DEVICE void load(const Arguments& arguments, Count step, GemmStage<Problem> stage) const {
    const unsigned own = own_share<Problem>();
    if constexpr (has_sibling<Problem>) {
      if (own == 0) load_share<Map>(arguments, step, stage, 0, 0);
      if (own == Problem::cluster_size - 1) load_share<typename Problem::SiblingMap>(arguments, step, stage, 0, share);
    } else {
      load_share<Map>(arguments, step, stage, own * share, own * share);
    }
  }

  RICCI_DEVICE static u64 matrix(int /*piece*/, int slice, int column) {
    constexpr int slice_bytes = along_n ? 16 * staging_row_bytes : 32;
    constexpr int chunk_step = along_n ? box_columns * staging_row_bytes : 16;
    return swizzled_layout(column * staging_row_bytes + slice * slice_bytes, chunk_step);
  }

 private:
  /// From a column of the tile on, to the lines of the stage from `place` on.
  template <class Source>
  RICCI_DEVICE void load_share(const Arguments& arguments, Count step, GemmStage<Problem> stage, unsigned column,
                               unsigned place) const {
    RICCI_UNROLL
    for (int first = 0; first < share; first += box_columns) {
      auto corner = Source::corner(arguments, batch_, first_column_ + column + first, step * Problem::tile_k);
      if constexpr (gathers) corner[sizeof corner / sizeof(u32) - 1] = picked_;
      ptx::box_copy<Problem::cluster_size>(stage.right() + (place + first) * staging_row_bytes, Source::map(arguments),
                                           corner.item, stage.full());
    }
  }

  Count batch_;
  Count first_column_;
  u32 picked_ = 0;
};

}  // namespace ricci
