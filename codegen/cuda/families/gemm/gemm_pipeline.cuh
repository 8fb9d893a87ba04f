// The gemm family's pipeline: the order of its work tiles, and the ring of stages.
//
// A stage holds one step of the right factor, and a staging tile of the left one for each consumer of the work tile.
//
// A problem has Format, and:
//   Batch, M, N, K            the walks over its four groups of axes, which may be dynamic
//   Sum                       the type of its sums, f32, c64 or i32; with a sibling, a struct of both
//   SiblingMap                if a second product has the same left factor, its right one, as a RightMap. It fills
//                             the second half of each tile
//   tile_n, tile_k            in elements
//   tile_groups               the consumers that share a work tile. If it is 1 they play ping-pong: one multiplies
//                             its tile while the other runs the epilogue of its own
//   stages                    in the ring
//   group_m                   the rows of tiles in a raster group: see raster.cuh
//   cluster_size              2 if blocks run in clusters, on tiles one above the other. Each then loads half of the
//                             right factor, and multicasts it to both
//   splits                    work tiles that share a sum; each writes its own copy of the output. 1 if K is dynamic
#pragma once

#include "gemm_staging.cuh"
#include "raster.cuh"

namespace ricci {

template <class Problem>
constexpr bool has_sibling = requires { typename Problem::SiblingMap; };

template <class Problem>
constexpr int tile_reals = Problem::tile_n * (has_sibling<Problem> ? 2 : reals_in<typename Problem::Sum>);

template <class Problem>
using RightPacking = Packing<typename Problem::Format, tile_reals<Problem>>;

/// A thread's sums, as wgmma holds them: for each 8 reals across, its pair in each half of its warp's rows.
template <class Problem>
using Sums = Real<typename Problem::Format>[tile_reals<Problem> / 2];

template <class Problem>
constexpr bool plays_ping_pong = Problem::tile_groups < consumer_groups;

/// Which rows of a work tile this thread's warpgroup multiplies, or loads.
template <class Problem>
RICCI_DEVICE unsigned part_of_tile() {
  return group_index() % Problem::tile_groups;
}

/// The problem's groups of axes as they are in this run, and the tiles that cover them.
template <class Problem>
struct Groups {
  /// The rows of the tiles that run together.
  static constexpr Count cluster_rows = Count{Problem::cluster_size} * Problem::tile_groups * staging_rows;

  typename Problem::Batch batch;
  typename Problem::M m;
  typename Problem::N n;
  typename Problem::K k;

  RICCI_DEVICE explicit Groups(const Arguments& arguments)
      : batch(walk_of<typename Problem::Batch>(arguments)),
        m(walk_of<typename Problem::M>(arguments)),
        n(walk_of<typename Problem::N>(arguments)),
        k(walk_of<typename Problem::K>(arguments)) {}

  RICCI_DEVICE Count m_tiles() const { return divide_up(m.size, cluster_rows) * Problem::cluster_size; }
  RICCI_DEVICE Count n_tiles() const { return divide_up(n.size, Problem::tile_n); }
  RICCI_DEVICE Count steps() const { return divide_up(k.size, Problem::tile_k); }
  RICCI_DEVICE Count work_tiles() const { return m_tiles() * n_tiles() * batch.size * Problem::splits; }
};

/// A tile of the output, and the steps of its sum that one block takes.
template <class Problem>
struct WorkTile {
  Count m_tile;
  Count n_tile;
  Count batch;
  Count split;
  Count first_step;
  Count end_step;

  /// Of this thread's warpgroup.
  RICCI_DEVICE Count first_row() const {
    return (m_tile * Problem::tile_groups + part_of_tile<Problem>()) * staging_rows;
  }
  RICCI_DEVICE Count steps() const { return end_step - first_step; }
  RICCI_DEVICE Count first_column() const { return n_tile * Problem::tile_n; }

  RICCI_DEVICE static WorkTile at(const Groups<Problem>& groups, Count number) {
    const Count tiles = groups.m_tiles() * groups.n_tiles();
    const Count share = divide_up(groups.steps(), Problem::splits);
    const Cell cell = cell_in_raster_order<Problem::group_m>(number % tiles, groups.m_tiles(), groups.n_tiles());
    const Count part = number / tiles / groups.batch.size % Problem::splits;
    return {.m_tile = cell.row,
            .n_tile = cell.column,
            .batch = number / tiles % groups.batch.size,
            .split = part,
            .first_step = part * share,
            .end_step = smaller((part + 1) * share, groups.steps())};
  }
};

/// In ping-pong, each consumer has a staging tile for its results ahead of the ring.
template <class Problem>
struct GemmRing {
  static constexpr int stages = Problem::stages;
  static constexpr int left_bytes = plays_ping_pong<Problem> ? Problem::LeftFeed::staged_bytes : staging_bytes;
  static constexpr int bytes = RightPacking<Problem>::step_bytes + Problem::tile_groups * left_bytes;
  static constexpr int start = plays_ping_pong<Problem> ? consumer_groups * staging_bytes : 0;
  static constexpr int barriers = start + stages * bytes;
  static constexpr unsigned first_barrier = first_stage_barrier;
  static constexpr int threads = GemmRoles::consumer_threads + Problem::tile_groups * group_threads;
  static_assert(stages >= 2);
};

template <class Problem>
struct GemmStage : Stage<GemmRing<Problem>> {
  static constexpr int right_bytes = RightPacking<Problem>::step_bytes;

  RICCI_DEVICE char* right() const { return this->memory(); }
  RICCI_DEVICE char* staging(unsigned part = part_of_tile<Problem>()) const {
    return right() + right_bytes + part * GemmRing<Problem>::left_bytes;
  }

  /// In a pair of blocks, completes when the partner has acquired its own stage.
  RICCI_DEVICE ptx::Barrier* empty() const { return this->full() + Problem::stages; }

  RICCI_DEVICE GemmStage next() const { return {Stage<GemmRing<Problem>>::next()}; }
  RICCI_DEVICE GemmStage after(Count steps) const { return {Stage<GemmRing<Problem>>::after(steps)}; }

  /// Starts to add a slice of the left factor times that slice of a piece of the right one to some sums.
  RICCI_DEVICE void multiply(Sums<Problem>& sums, const u32 (&left)[4], int piece, int slice, bool accumulate) const {
    const u32 start = matrix_start(right());
    start_product<Problem::Format::factors, tile_reals<Problem>, Problem::RightFeed::along_n>(
        sums, left, [&](int column) { return Problem::RightFeed::matrix(piece, slice, column) + start; }, accumulate);
  }
};

}  // namespace ricci
