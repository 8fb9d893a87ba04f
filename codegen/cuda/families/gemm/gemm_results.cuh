// What the gemm family does with the sums of a tile. A warpgroup puts them in a slab, a few columns at a time, and a
// *sink* takes them from there in the order of memory. Its `drain` is given the tile's columns, and a function that
// fills the slab with those from some column on.
//
// A problem has Sink, the body Finish, `split_stride` from one copy of the output to the next, and Tile, which has:
//   width, along_rows   of that order
//   Element             what the slab holds: sums, or else narrower results, if those need nothing else
//   together            the rounds whose results are worked out before any is stored
#pragma once

#include "body.cuh"
#include "gemm_pipeline.cuh"

namespace ricci {

template <class Problem>
constexpr bool slab_holds_sums = is_same<typename Problem::Tile::Element, typename Problem::Sum>;

template <class Problem>
RICCI_DEVICE auto for_slab(typename Problem::Sum sum) {
  if constexpr (slab_holds_sums<Problem>) {
    return sum;
  } else {
    return Problem::Finish::of(sum);
  }
}

/// A thread's vectors of a slab.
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

  RICCI_DEVICE Count row(int round) const { return job_.first_row() + slab.row(round); }
  RICCI_DEVICE Count column(Count first, int round) const { return job_.first_column() + first + slab.column(round); }

  RICCI_DEVICE bool has_row(int round) const {
    return is_in<Rows, Count{Problem::down} * team_groups * slab_rows>(row(round));
  }

  /// `first` is the tile's column at which the slab starts.
  RICCI_DEVICE bool has_column(Count first, int round) const {
    return is_in<Columns, Count{Problem::across} * Problem::tile_columns>(column(first, round));
  }

  RICCI_DEVICE bool has(Count first, int round) const { return has_row(round) && has_column(first, round); }

  RICCI_DEVICE Point entry() const { return Problem::Batch::at(job_.batch); }

  RICCI_DEVICE Point point(Count first, int round) const {
    return Rows::at(smaller(row(round), Rows::size - (Tile::along_rows ? Tile::width : 1))) +
           Columns::at(smaller(column(first, round), Columns::size - (Tile::along_rows ? 1 : Tile::width)));
  }

  /// Finish's inputs are read here unless they are given.
  template <class... Vectors>
  RICCI_DEVICE auto results(Count first, int round, const Vectors&... inputs) const {
    using Element = typename Tile::Element;
    using Held = Vector<Element, Tile::width, Tile::width * sizeof(Element)>;
    const Held held = *reinterpret_cast<const Held*>(slab.access(round));
    if constexpr (slab_holds_sums<Problem>) {
      if (Problem::Finish::can_fault && !has(first, round)) return Values<typename Problem::Finish>{};
      if constexpr (sizeof...(inputs) == 0) {
        return evaluate<typename Problem::Finish>(arguments_, entry(), point(first, round), held);
      } else {
        return apply<typename Problem::Finish>(arguments_, entry(), point(first, round), held, inputs...);
      }
    } else {
      return held;
    }
  }

  /// Asks for the warpgroup's part of Finish's inputs to be brought into the L2 cache.
  RICCI_DEVICE void prefetch_inputs() const {
    RICCI_ROLLED
    for (int i = 0; i < Problem::tile_columns / Slab<Tile>::columns * rounds; ++i) {
      prefetch(typename Problem::Finish::Uncached{}, arguments_, entry(),
               point(i / rounds * Slab<Tile>::columns, i % rounds));
    }
  }

 protected:
  const Arguments& arguments_;
  const Job<Problem>& job_;
};

template <class Problem>
struct StoringSink : SlabReader<Problem> {
  using SlabReader<Problem>::SlabReader;

  template <class Fill>
  RICCI_DEVICE void drain(Count columns, Fill fill) const {
    start(typename Problem::Finish::Inputs{}, columns, fill);
  }

 private:
  /// No load is moved past a store or a branch, so those of several rounds come first, and wait for memory together.
  static constexpr int together = Problem::Tile::together;
  static constexpr Count slab_columns = Slab<typename Problem::Tile>::columns;

  template <class Input>
  using Rounds = Vector<Vector<typename Input::Element, Problem::Tile::width>, together>;

  template <class... Inputs, class Fill>
  RICCI_DEVICE void start(List<Inputs...> /*inputs*/, Count columns, Fill fill) const {
    store_slabs<Inputs...>(columns, fill, read_rounds<Inputs>(0, 0)...);
  }

  /// The inputs of the next rounds are on their way while these are worked out.
  template <class... Inputs, class Fill>
  RICCI_DEVICE void store_slabs(Count columns, Fill fill, Rounds<Inputs>... ahead) const {
    RICCI_ROLLED
    for (Count first = 0; first < columns; first += slab_columns) {
      RICCI_ROLLED
      for (int round = 0; round < StoringSink::rounds; round += together) {
        [[maybe_unused]] const int next_round = (round + together) % StoringSink::rounds;
        [[maybe_unused]] const Count next =
            next_round == 0 && first + slab_columns < columns ? first + slab_columns : first;
        store_rounds(first, round, fill, swapped(ahead, read_rounds<Inputs>(next, next_round))...);
      }
    }
  }

  template <class T>
  RICCI_DEVICE static T swapped(T& held, const T& next) {
    const T last = held;
    held = next;
    return last;
  }

  template <class Input>
  RICCI_DEVICE Rounds<Input> read_rounds(Count first, int round) const {
    Rounds<Input> vectors;
    RICCI_UNROLL
    for (int i = 0; i < together; ++i) {
      vectors[i] = read<Input, Problem::Tile::width>(
          element<Input>(this->arguments_, this->entry(), this->point(first, round + i)));
    }
    return vectors;
  }

  /// Filling the slab comes after the next inputs are asked for, since its barriers keep ptxas from putting that off.
  template <class Fill, class... Vectors>
  RICCI_DEVICE void store_rounds(Count first, int round, Fill fill, const Vectors&... inputs) const {
    if (round == 0) fill(first);
    decltype(this->results(0, 0)) vectors[together];
    RICCI_UNROLL
    for (int i = 0; i < together; ++i) vectors[i] = this->results(first, round + i, inputs[i]...);
    RICCI_UNROLL
    for (int i = 0; i < together; ++i) {
      if (!this->has(first, round + i)) continue;
      store(typename Problem::Finish::Outputs{}, this->arguments_, this->entry(), this->point(first, round + i),
            vectors[i], this->job_.split * Problem::split_stride);
    }
  }
};

/// Puts a thread's sums from the tile's column `first` on in a slab.
template <class Problem>
RICCI_DEVICE void put_sums(const Slab<typename Problem::Tile>& slab, const Sums<Problem>& sums, Count first) {
  using Out = Slab<typename Problem::Tile>;
  static_assert(Problem::tile_columns % Out::columns == 0);
  // Registers have no addresses, so each slab's worth of them has its own code.
  RICCI_UNROLL
  for (Count pass = 0; pass < Problem::tile_columns / Out::columns; ++pass) {
    if (pass * Out::columns != first) continue;
    RICCI_UNROLL
    for (int i = 0; i < 2 * Out::pairs; ++i) {
      const f32* const reals = sums + 2 * (2 * Out::pairs * pass + i);
      if constexpr (is_complex<typename Problem::Sum>) {
        slab.write(i / 2, i % 2, {{{reals[0], reals[1]}}});
      } else {
        slab.write(i / 2, i % 2, {for_slab<Problem>(reals[0]), for_slab<Problem>(reals[1])});
      }
    }
  }
}

/// The same for values that splitting cannot take: a warp works its sums out again, from the tensors Left and Right
/// themselves. A lane takes 4 rows by an eighth of the columns.
template <class Problem>
RICCI_DEVICE void put_plain_sums(const Slab<typename Problem::Tile>& slab, const Arguments& arguments,
                                 const Job<Problem>& job, Count first) {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  using Sum = typename Problem::Sum;
  constexpr int rows = 4;
  constexpr int columns = Slab<typename Problem::Tile>::columns / 8;
  const Count thread = late_thread_index();
  const Count row = first_warp_row(thread) + thread % 32 / 8 * rows;
  const Count column = thread % 8 * columns;
  const Count end = smaller(job.end_step * Problem::step_depth, Problem::Depth::size);

  Sum sums[rows * columns] = {};
  RICCI_ROLLED
  for (Count k = job.first_step * Problem::step_depth; k < end; ++k) {
    const Point shared = Problem::Batch::at(job.batch) + Problem::Depth::at(k);
    Sum right[columns];
    RICCI_UNROLL
    for (int j = 0; j < columns; ++j) {
      const Point place = nearest<typename Problem::Columns, columns>(job.first_column() + first + column, j);
      right[j] = Right::factor(*element<Right>(arguments, shared, place));
    }
    RICCI_UNROLL
    for (int i = 0; i < rows; ++i) {
      const Point place = nearest<typename Problem::Rows, rows>(job.first_row() + row, i);
      const Sum left = Left::factor(*element<Left>(arguments, shared, place));
      RICCI_UNROLL
      for (int j = 0; j < columns; ++j) sums[i * columns + j] = multiply_add(left, right[j], sums[i * columns + j]);
    }
  }
  RICCI_UNROLL
  for (int i = 0; i < rows * columns; ++i) {
    slab.at(row + i / columns, column + i % columns) = for_slab<Problem>(sums[i]);
  }
}

/// Hands a warpgroup's rows of a tile to their sink, through a slab that it has finished multiplying.
template <class Problem>
RICCI_DEVICE void finish_tile(const Sums<Problem>& sums, const Arguments& arguments, const Job<Problem>& job,
                              char* memory) {
  constexpr bool can_overflow = Problem::Engine::can_overflow;
  const bool is_sound = !can_overflow || all_finite(sums);
  const Count columns = smaller(Problem::tile_columns, Problem::Columns::size - job.first_column());
  const typename Problem::Sink sink(arguments, job, memory);
  sink.drain(columns, [&](Count first) {
    sync_group();
    if (is_sound) {
      put_sums<Problem>(sink.slab, sums, first);
    } else if constexpr (can_overflow) {
      put_plain_sums<Problem>(sink.slab, arguments, job, first);
    }
    sync_group();
  });
}

}  // namespace ricci
