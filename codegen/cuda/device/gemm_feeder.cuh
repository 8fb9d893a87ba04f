// The gemm family's pipeline: the order of its jobs, the ring of stages, and the copies that fill it.
//
// A stage holds one step of the packed right factor, which the whole block shares, and for each warp a private 16 by 32
// slab of the left factor, still in f32 and straight from the caller's tensor.
#pragma once

#include "gemm_tiles.cuh"

namespace ricci {

constexpr int warp_rows = 16;
constexpr int gemm_warps = tile_rows / warp_rows;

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
    return {.first_row = row_tile * tile_rows + ptx::thread_index() / 32 * warp_rows,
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
  /// A slab's lines run along the tensor's own fast axis. The padding keeps the reads of fragments off each other's
  /// banks.
  static constexpr int line_length = Problem::Left::along_depth ? step_depth : warp_rows;
  static constexpr int lines = warp_rows * step_depth / line_length;
  static constexpr int pitch = line_length + 4;
  static constexpr int bytes = Tiles<Problem>::step_bytes + gemm_warps * lines * pitch * sizeof(f32);

  unsigned index = 0;
  unsigned parity = 0;

  RICCI_DEVICE char* right() const { return ptx::shared_memory() + index * bytes; }
  RICCI_DEVICE f32* slab() const {
    return reinterpret_cast<f32*>(right() + Tiles<Problem>::step_bytes) + ptx::thread_index() / 32 * (lines * pitch);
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
  static constexpr int line_lanes = Stage<Problem>::line_length / Left::width;
  static constexpr int rounds = Stage<Problem>::lines * line_lanes / 32;

  /// This lane's access in a round: the line of the slab, and the position on it.
  RICCI_DEVICE static Count line(int round) {
    return ptx::thread_index() % 32 / line_lanes + round * (32 / line_lanes);
  }
  RICCI_DEVICE static Count position() { return ptx::thread_index() % line_lanes * Left::width; }

  RICCI_DEVICE void begin_job() {
    using Rows = typename Problem::Rows;
    job_ = Job<Problem>::at(number_);
    const Point batch = Problem::Batch::at(job_.batch);
    RICCI_UNROLL
    for (int round = 0; round < (Left::along_depth ? rounds : 1); ++round) {
      const Count row = Left::along_depth ? smaller(job_.first_row + line(round), Rows::size - 1)
                                          : smaller(job_.first_row + position(), Rows::size - Left::width);
      row_offsets_[round] = Left::offset(batch + Rows::at(row));
    }
  }

  RICCI_DEVICE void fetch_left() {
    RICCI_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const Count k = job_.step * step_depth + (Left::along_depth ? position() : line(round));
      const Index offset = row_offsets_[Left::along_depth ? round : 0] + Left::offset(Problem::Depth::at(k));
      fetch<Left>(stage_.slab() + line(round) * Stage<Problem>::pitch + position(), left_ + offset,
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
  Index row_offsets_[Left::along_depth ? rounds : 1];
};

}  // namespace ricci
