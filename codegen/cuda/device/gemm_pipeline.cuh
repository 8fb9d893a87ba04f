// The gemm family's pipeline: the order of its jobs, the ring of stages, and the copies that fill it.
//
// A stage holds one step of the packed right factor, which the whole block shares, and each warp's slab of the left
// factor, still in f32 and straight from the caller's tensor.
#pragma once

#include "gemm_slab.cuh"
#include "gemm_tiles.cuh"

namespace ricci {

static_assert(step_depth == slab_columns);
/// There are this many warps that multiply, and as many again that fetch for them.
constexpr int team_warps = tile_rows / slab_rows;
constexpr int team_threads = 32 * team_warps;

constexpr unsigned first_turn_gate = 1;
constexpr unsigned first_stage_gate = 3;

RICCI_DEVICE Count warp_in_team() { return ptx::thread_index() / 32 % team_warps; }

/// A tile of the output, and the steps of its sum that one block takes.
template <class Problem>
struct Job {
  using Tiling = Tiles<Problem>;
  static constexpr Count tiles = Tiling::down * Tiling::across;
  static constexpr Count count = tiles * Problem::Batch::size * Problem::splits;

  Count first_row;  ///< Of this thread's warp.
  Count column_tile;
  Count batch;
  Count split;
  Count first_step;
  Count end_step;

  /// Jobs run down a band of a few row tiles and then across, so that those under way together share their operands.
  RICCI_DEVICE static Job at(Count number) {
    constexpr Count band = Problem::band;
    constexpr Count last_band = (Tiling::down - 1) % band + 1;
    constexpr Count share = divide_up(Tiling::steps, Problem::splits);
    const Count top = number % tiles / (band * Tiling::across) * band;
    const Count in_band = number % tiles - top * Tiling::across;
    const bool whole = top + band <= Tiling::down;
    const Count row_tile = top + (whole ? in_band % band : in_band % last_band);
    const Count part = number / tiles / Problem::Batch::size % Problem::splits;
    return {.first_row = row_tile * tile_rows + warp_in_team() * slab_rows,
            .column_tile = whole ? in_band / band : in_band / last_band,
            .batch = number / tiles % Problem::Batch::size,
            .split = part,
            .first_step = part * share,
            .end_step = smaller((part + 1) * share, Tiling::steps)};
  }
};

/// A place in the ring of stages.
template <class Problem>
struct Stage {
  static_assert(Problem::stages >= 2 && first_stage_gate + Problem::stages <= 16);
  static constexpr int bytes = Tiles<Problem>::step_bytes + team_warps * slab_bytes;

  unsigned index = 0;
  unsigned parity = 0;

  RICCI_DEVICE char* right() const { return ptx::shared_memory() + index * bytes; }
  RICCI_DEVICE char* slab() const { return right() + Tiles<Problem>::step_bytes + warp_in_team() * slab_bytes; }

  /// Completes when the stage's copies have landed.
  RICCI_DEVICE ptx::Barrier* filled() const {
    return reinterpret_cast<ptx::Barrier*>(ptx::shared_memory() + Problem::stages * bytes) + index;
  }

  /// The warps that multiply release a stage, at the start too, and those that fetch then acquire it.
  RICCI_DEVICE void release() const { ptx::gate_arrive(first_stage_gate + index, 2 * team_threads); }
  RICCI_DEVICE void acquire() const { ptx::gate_wait(first_stage_gate + index, 2 * team_threads); }

  RICCI_DEVICE Stage next() const {
    return index + 1 < Problem::stages ? Stage{index + 1, parity} : Stage{0, parity ^ 1};
  }
};

/// The work of the warps that fetch. Each fills the slabs of one warp that multiplies.
template <class Problem>
RICCI_DEVICE void fetch_jobs(const Arguments& arguments) {
  using Left = typename Problem::Left;
  using Rows = typename Problem::Rows;
  using Depth = typename Problem::Depth;
  using Tiling = Tiles<Problem>;
  constexpr int rows = Left::along_rows ? 1 : Slab<Left>::rounds;
  constexpr Count last_row = Rows::size - (Left::along_rows ? Left::width : 1);

  Stage<Problem> stage;
  const auto slab = [&] { return Slab<Left>(stage.slab(), ptx::thread_index()); };
  for (Count number = ptx::block_index(); number < Job<Problem>::count; number += ptx::block_count()) {
    const auto job = Job<Problem>::at(number);
    const Index entry = Left::offset(Problem::Batch::at(job.batch));
    Index row_offsets[rows];  // Rows past the end read the last ones again.
    RICCI_UNROLL
    for (int round = 0; round < rows; ++round) {
      row_offsets[round] = entry + Left::offset(Rows::at(smaller(job.first_row + slab().row(round), last_row)));
    }

    RICCI_ROLLED
    for (Count step = job.first_step; step < job.end_step; ++step, stage = stage.next()) {
      stage.acquire();
      if (ptx::thread_index() == team_threads) {
        ptx::barrier_arrive_expecting(stage.filled(), Tiling::step_bytes);
        ptx::bulk_copy(stage.right(),
                       Problem::packed(arguments) + Tiling::packed_offset(job.batch, job.column_tile, step),
                       Tiling::step_bytes, stage.filled());
      }
      RICCI_UNROLL_BY(Left::along_rows ? 4 : rows)
      for (int round = 0; round < Slab<Left>::rounds; ++round) {
        const Count k = step * step_depth + slab().column(round);
        const bool inside = Depth::size % step_depth == 0 || k < Depth::size;
        fetch<Left>(slab().access(round),
                    Left::data(arguments) + (row_offsets[round % rows] + Left::offset(Depth::at(inside ? k : 0))),
                    inside);
      }
      ptx::barrier_arrive_after_copies(stage.filled());
    }
  }
  // Leaves no copy in flight, and no gate half open.
  RICCI_ROLLED
  for (int i = 0; i < Problem::stages; ++i, stage = stage.next()) stage.acquire();
}

}  // namespace ricci
