// The gemm family's pipeline: the order of its jobs, and the ring of stages.
//
// A stage holds one step of the right factor, which the whole block shares, and each warpgroup's slab of the
// left factor.
//
// A problem has Format, and:
//   Batch, Rows, Columns, Depth   the walks over its four groups of axes
//   Sum                           the type of its sums, f32 or c64
//   tile_columns, step_depth      in elements
//   down, across, steps           the tiles along the rows and the columns, and the steps along the depth
//   stages                        in the ring
//   band                          see bands.cuh
//   sharers                       2 if blocks run in pairs, on tiles one above the other. Each then fetches half of
//                                 the right factor, for both
//   splits                        jobs that share a sum; each writes its own copy of the output
#pragma once

#include "bands.cuh"
#include "gemm_slab.cuh"

namespace ricci {

/// There are this many warpgroups that multiply, and as many again that fetch for them.
constexpr int team_groups = 2;
constexpr int team_threads = team_groups * group_threads;

constexpr unsigned first_turn_gate = 1;
constexpr unsigned first_group_gate = first_turn_gate + team_groups;
constexpr unsigned first_stage_gate = first_group_gate + team_groups;

RICCI_DEVICE unsigned group_in_team() { return ptx::thread_index() / group_threads % team_groups; }

/// For the warpgroups that multiply.
RICCI_DEVICE void sync_group() { ptx::gate_wait(first_group_gate + group_in_team(), group_threads); }

template <class Problem>
constexpr int tile_reals = Problem::tile_columns * reals_in<typename Problem::Sum>;

template <class Problem>
using RightPacking = Packing<typename Problem::Format, tile_reals<Problem>>;

/// A thread's sums, as wgmma holds them: for each 8 reals across, its pair in each half of its warp's rows.
template <class Problem>
using Sums = f32[tile_reals<Problem> / 2];

/// A tile of the output, and the steps of its sum that one block takes.
template <class Problem>
struct Job {
  static constexpr Count tiles = Count{Problem::down} * Problem::across;
  static constexpr Count count = tiles * Problem::Batch::size * Problem::splits;

  Count row_tile;
  Count column_tile;
  Count batch;
  Count split;
  Count first_step;
  Count end_step;

  /// Of this thread's warpgroup.
  RICCI_DEVICE Count first_row() const { return (row_tile * team_groups + group_in_team()) * slab_rows; }
  RICCI_DEVICE Count first_column() const { return column_tile * Problem::tile_columns; }

  RICCI_DEVICE static Job at(Count number) {
    constexpr Count share = divide_up(Problem::steps, Problem::splits);
    const Cell cell = cell_in_bands<Problem::band>(number % tiles, Problem::down, Problem::across);
    const Count part = number / tiles / Problem::Batch::size % Problem::splits;
    return {.row_tile = cell.row,
            .column_tile = cell.column,
            .batch = number / tiles % Problem::Batch::size,
            .split = part,
            .first_step = part * share,
            .end_step = smaller((part + 1) * share, Problem::steps)};
  }
};

/// A place in the ring of stages.
template <class Problem>
struct Stage {
  static_assert(Problem::stages >= 2 && first_stage_gate + Problem::stages <= 16);
  static constexpr int right_bytes = RightPacking<Problem>::step_bytes;
  static constexpr int bytes = right_bytes + team_groups * slab_bytes;

  unsigned index = 0;
  unsigned parity = 0;

  RICCI_DEVICE char* right() const { return ptx::shared_memory() + index * bytes; }
  RICCI_DEVICE char* slab(unsigned group = group_in_team()) const { return right() + right_bytes + group * slab_bytes; }

  /// Completes when the stage's copies have landed.
  RICCI_DEVICE ptx::Barrier* filled() const {
    return reinterpret_cast<ptx::Barrier*>(ptx::shared_memory() + Problem::stages * bytes) + index;
  }

  /// In a pair of blocks, completes when the partner has acquired its own stage.
  RICCI_DEVICE ptx::Barrier* vacated() const { return filled() + Problem::stages; }

  /// The warps that multiply release a stage, at the start too, and those that fetch then acquire it.
  RICCI_DEVICE void release() const { ptx::gate_arrive(first_stage_gate + index, 2 * team_threads); }
  RICCI_DEVICE void acquire() const { ptx::gate_wait(first_stage_gate + index, 2 * team_threads); }

  RICCI_DEVICE Stage next() const {
    return index + 1 < Problem::stages ? Stage{index + 1, parity} : Stage{0, parity ^ 1};
  }

  /// Starts to add a slice of the left factor times that slice of a piece of the right one to some sums.
  RICCI_DEVICE void multiply(Sums<Problem>& sums, const u32 (&left)[4], int piece, int slice, bool accumulate) const {
    const u32 address = ptx::shared_address(right()) / 16 & 0x3fff;
    const auto matrix = [&](int column) { return Problem::RightFeed::matrix(piece, slice, column) + address; };

    using Piece = typename Problem::Format::Piece;
    constexpr auto type = is_same<Piece, bf16>  ? ptx::Factors::bf16
                          : is_same<Piece, f16> ? ptx::Factors::f16
                                                : ptx::Factors::tf32;
    constexpr int first = tile_reals<Problem> < ptx::widest_wgmma ? tile_reals<Problem> : ptx::widest_wgmma;
    constexpr bool along_columns = Problem::RightFeed::along_columns;
    ptx::wgmma<type, first, along_columns>(sums, left, matrix(0), accumulate);
    if constexpr (first < tile_reals<Problem>) {
      ptx::wgmma<type, tile_reals<Problem> - first, along_columns>(sums + first / 2, left, matrix(first), accumulate);
    }
  }
};

}  // namespace ricci
