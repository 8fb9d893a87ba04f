// What the gemm family does with the sums of a tile. A warp puts them in a slab, 32 columns at a time, and a *sink*
// takes them from there in the order of memory.
//
// A problem has Sink, the body Finish, and Tile, which has the `width` and `along_rows` of that order.
#pragma once

#include "body.cuh"
#include "gemm_pipeline.cuh"

namespace ricci {

/// A thread's sums, as wgmma holds them: the rows of one square after another.
template <class Problem>
using Sums = f32[Problem::tile_columns / 2];

/// A lane's vectors of a slab of sums.
template <class Problem>
class SlabReader {
  using Tile = typename Problem::Tile;
  using Rows = typename Problem::Rows;
  using Columns = typename Problem::Columns;

 public:
  static constexpr int rounds = Slab<Tile>::rounds;

  const Slab<Tile> slab;

  RICCI_DEVICE SlabReader(const Arguments& arguments, const Job<Problem>& job, char* memory)
      : slab(memory, late_thread_index()), arguments_(arguments), job_(job) {}

  RICCI_DEVICE Count row(int round) const { return job_.first_row + slab.row(round); }

  RICCI_DEVICE Count column(Count first, int round) const {
    return job_.column_tile * Problem::tile_columns + first + slab.column(round);
  }

  /// Whether a vector of the slab that starts at the tile's column `first` lies inside the product.
  RICCI_DEVICE bool has(Count first, int round) const {
    return row(round) < Rows::size && column(first, round) < Columns::size;
  }

  RICCI_DEVICE Point entry() const { return Problem::Batch::at(job_.batch); }

  RICCI_DEVICE Point point(Count first, int round) const {
    return Rows::at(smaller(row(round), Rows::size - (Tile::along_rows ? Tile::width : 1))) +
           Columns::at(smaller(column(first, round), Columns::size - (Tile::along_rows ? 1 : Tile::width)));
  }

  RICCI_DEVICE Values<typename Problem::Finish> results(Count first, int round) const {
    if (Problem::Finish::can_fault && !has(first, round)) return {};
    const auto sums = *reinterpret_cast<const Vector<f32, Tile::width, 4 * Tile::width>*>(slab.access(round));
    return evaluate<typename Problem::Finish>(arguments_, entry(), point(first, round), sums);
  }

 protected:
  const Arguments& arguments_;
  const Job<Problem>& job_;
};

template <class Problem>
struct StoringSink : SlabReader<Problem> {
  using Finish = typename Problem::Finish;
  using SlabReader<Problem>::SlabReader;

  /// No load is moved past a store, so those of several rounds come first, and wait for memory together.
  static constexpr int together = 4;

  RICCI_DEVICE void take(Count first) const {
    RICCI_ROLLED
    for (int round = 0; round < StoringSink::rounds; round += together) {
      Values<Finish> vectors[together];
      RICCI_UNROLL
      for (int i = 0; i < together; ++i) vectors[i] = this->results(first, round + i);
      RICCI_UNROLL
      for (int i = 0; i < together; ++i) {
        if (!this->has(first, round + i)) continue;
        store(typename Finish::Outputs{}, this->arguments_, this->entry(), this->point(first, round + i), vectors[i],
              this->job_.split * Problem::split_stride);
      }
    }
  }

  RICCI_DEVICE void close() const {}
};

/// Hands the warp's rows of a tile to their sink, through a slab that is not in use.
template <class Problem>
RICCI_DEVICE void finish_tile(const Sums<Problem>& sums, const Arguments& arguments, const Job<Problem>& job,
                              char* memory) {
  static_assert(Problem::tile_columns % slab_columns == 0);
  typename Problem::Sink sink(arguments, job, memory);
  RICCI_UNROLL
  for (int first = 0; first < Problem::tile_columns; first += slab_columns) {
    RICCI_UNROLL
    for (int square = 0; square < slab_columns / 8; ++square) {
      const f32* values = sums + first / 2 + 4 * square;
      sink.slab.write(square, {{{values[0], values[1]}, {values[2], values[3]}}});
    }
    ptx::sync_warp();
    sink.take(first);
    ptx::sync_warp();
  }
  sink.close();
}

/// The same for values that splitting cannot take: it works the sums out again, from the tensors themselves. A lane
/// takes 4 by 4 elements of each slab.
template <class Problem>
RICCI_DEVICE void finish_plainly(const Arguments& arguments, const Job<Problem>& job, char* memory) {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  typename Problem::Sink sink(arguments, job, memory);
  const Count row = late_thread_index() % 32 / 8 * 4;
  const Count column = late_thread_index() % 8 * 4;
  RICCI_ROLLED
  for (Count first = 0; first < Problem::tile_columns; first += slab_columns) {
    f32 sums[4][4] = {};
    RICCI_ROLLED
    for (Count k = job.first_step * step_depth; k < smaller(job.end_step * step_depth, Problem::Depth::size); ++k) {
      const Point shared = Problem::Batch::at(job.batch) + Problem::Depth::at(k);
      f32 left[4];
      f32 right[4];
      RICCI_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Point in_left = nearest<typename Problem::Rows, 4>(job.first_row + row, i);
        const Point in_right =
            nearest<typename Problem::Columns, 4>(job.column_tile * Problem::tile_columns + first + column, i);
        left[i] = Left::data(arguments)[Left::offset(shared + in_left)];
        right[i] = Right::factor(Right::data(arguments)[Right::offset(shared + in_right)]);
      }
      RICCI_UNROLL
      for (int i = 0; i < 16; ++i) sums[i / 4][i % 4] = ptx::fma(left[i / 4], right[i % 4], sums[i / 4][i % 4]);
    }
    RICCI_UNROLL
    for (int i = 0; i < 16; ++i) sink.slab.at(row + i / 4, column + i % 4) = sums[i / 4][i % 4];
    ptx::sync_warp();
    sink.take(first);
    ptx::sync_warp();
  }
  sink.close();
}

}  // namespace ricci
