// The gemm family's pipeline: the order of its jobs, the ring of stages, and the copies that fill it.
//
// A stage holds one step of the packed right factor, which the whole block shares, and each warp's slab of the left
// factor, still in f32 and straight from the caller's tensor.
#pragma once

#include "gemm_slab.cuh"
#include "gemm_tiles.cuh"

namespace ricci {

static_assert(step_depth == slab_columns);
constexpr int gemm_warps = tile_rows / slab_rows;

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
  Count step;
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
    return {.first_row = row_tile * tile_rows + ptx::thread_index() / 32 * slab_rows,
            .column_tile = whole ? in_band / band : in_band / last_band,
            .batch = number / tiles % Problem::Batch::size,
            .split = part,
            .step = part * share,
            .end_step = smaller((part + 1) * share, Tiling::steps)};
  }
};

/// A place in the ring of stages.
template <class Problem>
struct Stage {
  static constexpr int bytes = Tiles<Problem>::step_bytes + gemm_warps * slab_bytes;

  unsigned index = 0;
  unsigned parity = 0;

  RICCI_DEVICE char* right() const { return ptx::shared_memory() + index * bytes; }
  RICCI_DEVICE char* slab() const {
    return right() + Tiles<Problem>::step_bytes + ptx::thread_index() / 32 * slab_bytes;
  }

  /// Completes when the right factor has arrived.
  RICCI_DEVICE ptx::Barrier* filled() const {
    return reinterpret_cast<ptx::Barrier*>(ptx::shared_memory() + Problem::stages * bytes) + index;
  }
  /// Completes when every warp is done with it.
  RICCI_DEVICE ptx::Barrier* drained() const { return filled() + Problem::stages; }

  RICCI_DEVICE void advance() {
    if (++index < Problem::stages) return;
    index = 0;
    parity ^= 1;
  }
};

/// Runs through this block's jobs ahead of the arithmetic, starting the copies for one step at a time.
template <class Problem>
class Feeder {
 public:
  RICCI_DEVICE explicit Feeder(const Arguments& arguments)
      : left_(Left::data(arguments)), packed_(Problem::packed(arguments)) {
    begin_job();
  }

  RICCI_DEVICE void feed() {
    if (number_ < Job<Problem>::count) {
      fetch_left();
      if (ptx::thread_index() == 0) fetch_right();
      stage_.advance();
      if (++job_.step == job_.end_step) {
        number_ += ptx::block_count();
        begin_job();
      }
    }
    ptx::copy_commit();
  }

 private:
  using Left = typename Problem::Left;
  using Tiling = Tiles<Problem>;
  static constexpr int rows = Left::along_rows ? 1 : Slab<Left>::rounds;

  RICCI_DEVICE Slab<Left> slab() const { return {stage_.slab(), ptx::thread_index()}; }

  /// Rows past the end read the last ones again.
  RICCI_DEVICE void begin_job() {
    constexpr Count last_row = Problem::Rows::size - (Left::along_rows ? Left::width : 1);
    job_ = Job<Problem>::at(number_);
    const Index entry = Left::offset(Problem::Batch::at(job_.batch));
    RICCI_UNROLL
    for (int round = 0; round < rows; ++round) {
      row_offsets_[round] =
          entry + Left::offset(Problem::Rows::at(smaller(job_.first_row + slab().row(round), last_row)));
    }
  }

  RICCI_DEVICE void fetch_left() {
    RICCI_UNROLL
    for (int round = 0; round < Slab<Left>::rounds; ++round) {
      const Count k = job_.step * step_depth + slab().column(round);
      fetch<Left>(slab().access(round), left_ + (row_offsets_[round % rows] + Left::offset(Problem::Depth::at(k))),
                  Problem::Depth::size % step_depth == 0 || k < Problem::Depth::size);
    }
  }

  RICCI_DEVICE void fetch_right() {
    ptx::barrier_wait(stage_.drained(), stage_.parity ^ 1);
    ptx::barrier_arrive_expecting(stage_.filled(), Tiling::step_bytes);
    ptx::bulk_copy(stage_.right(), packed_ + Tiling::packed_offset(job_.batch, job_.column_tile, job_.step),
                   Tiling::step_bytes, stage_.filled());
  }

  const f32* left_;
  const u8* packed_;
  Count number_ = ptx::block_index();
  Job<Problem> job_;
  Stage<Problem> stage_;
  Index row_offsets_[rows];
};

}  // namespace ricci
