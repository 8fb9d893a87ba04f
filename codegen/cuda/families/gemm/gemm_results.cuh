// What the gemm family does with the sums of a tile. A warpgroup puts them in a staging tile, a few columns at a time,
// and a *sink* takes them from there in the order of memory. Its `drain` is given the tile's columns, and a function
// that fills the staging tile with those from some column on.
//
// A problem has Sink, the body Epilogue, `split_stride` from one copy of the output to the next, and Tile, which has:
//   width, along_m   of that order
//   Element          what the staging tile holds: sums, or else narrower results, if those need nothing else
//   together         the rounds whose results are worked out before any is stored
#pragma once

#include "body.cuh"
#include "gemm_pipeline.cuh"

namespace ricci {

template <class Problem>
constexpr bool stages_sums = is_same<typename Problem::Tile::Element, typename Problem::Sum>;

template <class Problem>
RICCI_DEVICE auto to_stage(typename Problem::Sum sum) {
  if constexpr (stages_sums<Problem>) {
    return sum;
  } else {
    return Problem::Epilogue::of(sum);
  }
}

/// A thread's vectors of a staging tile.
template <class Problem>
class StagingReader {
  using Tile = typename Problem::Tile;

 public:
  static constexpr int rounds = StagingTile<Tile>::rounds;

  const StagingTile<Tile> staging;

  RICCI_DEVICE StagingReader(const Arguments& arguments, const WorkTile<Problem>& work, char* memory)
      : staging(memory, late_thread_index()), arguments_(arguments), work_(work), groups_(arguments) {}

  RICCI_DEVICE Count row(int round) const { return work_.first_row() + staging.row(round); }
  RICCI_DEVICE Count column(Count first, int round) const {
    return work_.first_column() + first + staging.column(round);
  }

  RICCI_DEVICE bool has_row(int round) const {
    return is_in_tiled<Groups<Problem>::cluster_rows>(groups_.m, row(round));
  }

  /// `first` is the tile's column at which the staging tile starts.
  RICCI_DEVICE bool has_column(Count first, int round) const {
    return is_in_tiled<Problem::tile_n>(groups_.n, column(first, round));
  }

  RICCI_DEVICE bool has(Count first, int round) const { return has_row(round) && has_column(first, round); }

  RICCI_DEVICE Point entry() const { return groups_.batch.at(work_.batch); }

  RICCI_DEVICE Point point(Count first, int round) const {
    return groups_.m.at(smaller(row(round), groups_.m.size - (Tile::along_m ? Tile::width : 1))) +
           groups_.n.at(smaller(column(first, round), groups_.n.size - (Tile::along_m ? 1 : Tile::width)));
  }

  /// Epilogue's inputs are read here unless they are given.
  template <class... Vectors>
  RICCI_DEVICE auto results(Count first, int round, const Vectors&... inputs) const {
    using Element = typename Tile::Element;
    using Held = Vector<Element, Tile::width, Tile::width * sizeof(Element)>;
    const Held held = *reinterpret_cast<const Held*>(staging.access(round));
    if constexpr (stages_sums<Problem>) {
      if (Problem::Epilogue::can_fault && !has(first, round)) return Values<typename Problem::Epilogue>{};
      if constexpr (sizeof...(inputs) == 0) {
        return evaluate<typename Problem::Epilogue>(arguments_, entry(), point(first, round), held);
      } else {
        return apply<typename Problem::Epilogue>(arguments_, entry(), point(first, round), held, inputs...);
      }
    } else {
      return held;
    }
  }

  /// Asks for the warpgroup's part of Epilogue's inputs to be brought into the L2 cache.
  RICCI_DEVICE void prefetch_inputs() const {
    RICCI_ROLLED
    for (int i = 0; i < Problem::tile_n / StagingTile<Tile>::columns * rounds; ++i) {
      prefetch(typename Problem::Epilogue::Uncached{}, arguments_, entry(),
               point(i / rounds * StagingTile<Tile>::columns, i % rounds));
    }
  }

 protected:
  const Arguments& arguments_;
  const WorkTile<Problem>& work_;
  const Groups<Problem> groups_;
};

template <class Problem>
struct StoringSink : StagingReader<Problem> {
  using StagingReader<Problem>::StagingReader;

  template <class Fill>
  RICCI_DEVICE void drain(Count columns, Fill fill) const {
    start(typename Problem::Epilogue::Inputs{}, columns, fill);
  }

 private:
  /// No load is moved past a store or a branch, so those of several rounds come first, and wait for memory together.
  static constexpr int together = Problem::Tile::together;
  static constexpr Count staging_columns = StagingTile<typename Problem::Tile>::columns;

  template <class Input>
  using Rounds = Vector<Vector<typename Input::Element, Problem::Tile::width>, together>;

  template <class... Inputs, class Fill>
  RICCI_DEVICE void start(List<Inputs...> /*inputs*/, Count columns, Fill fill) const {
    store_staging_tiles<Inputs...>(columns, fill, read_rounds<Inputs>(0, 0)...);
  }

  /// The inputs of the next rounds are on their way while these are worked out.
  template <class... Inputs, class Fill>
  RICCI_DEVICE void store_staging_tiles(Count columns, Fill fill, Rounds<Inputs>... ahead) const {
    RICCI_ROLLED
    for (Count first = 0; first < columns; first += staging_columns) {
      RICCI_ROLLED
      for (int round = 0; round < StoringSink::rounds; round += together) {
        [[maybe_unused]] const int next_round = (round + together) % StoringSink::rounds;
        [[maybe_unused]] const Count next =
            next_round == 0 && first + staging_columns < columns ? first + staging_columns : first;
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
          element<Input>(this->arguments_, this->entry(), this->point(first, round + i)),
          step_of<Input>(this->arguments_));
    }
    return vectors;
  }

  /// Filling the staging tile comes after the next inputs are asked for, since its barriers keep ptxas from putting
  /// that off.
  template <class Fill, class... Vectors>
  RICCI_DEVICE void store_rounds(Count first, int round, Fill fill, const Vectors&... inputs) const {
    if (round == 0) fill(first);
    decltype(this->results(0, 0)) vectors[together];
    RICCI_UNROLL
    for (int i = 0; i < together; ++i) vectors[i] = this->results(first, round + i, inputs[i]...);
    RICCI_UNROLL
    for (int i = 0; i < together; ++i) {
      if (!this->has(first, round + i)) continue;
      store(typename Problem::Epilogue::Outputs{}, this->arguments_, this->entry(), this->point(first, round + i),
            vectors[i], this->work_.split * Problem::split_stride(this->arguments_));
    }
  }
};

/// An element of Left. If the problem has the body Guard, that gives the condition and the shift of a guarded load.
template <class Problem>
RICCI_DEVICE auto left_element(const Arguments& arguments, const Point& point) {
  using Left = typename Problem::Left;
  if constexpr (requires { typename Problem::Guard; }) {
    const auto guard = evaluate<typename Problem::Guard>(arguments, point, {})[0];
    return read_if(guard.v0, Left::data(arguments), Left::offset(locate(arguments, point)), guard.v1);
  } else {
    return *element<Left>(arguments, point, {});
  }
}

/// Puts a thread's sums from the tile's column `first` on in a staging tile.
template <class Problem>
RICCI_DEVICE void put_sums(const StagingTile<typename Problem::Tile>& staging, const Sums<Problem>& sums, Count first) {
  using Out = StagingTile<typename Problem::Tile>;
  static_assert(Problem::tile_n % Out::columns == 0);
  // Registers have no addresses, so each staging tile's worth of them has its own code.
  RICCI_UNROLL
  for (Count pass = 0; pass < Problem::tile_n / Out::columns; ++pass) {
    if (pass * Out::columns != first) continue;
    RICCI_UNROLL
    for (int i = 0; i < 2 * Out::pairs; ++i) {
      const auto* const reals = sums + 2 * (2 * Out::pairs * pass + i);
      if constexpr (is_complex<typename Problem::Sum>) {
        staging.write(i / 2, i % 2, {{{reals[0], reals[1]}}});
      } else if constexpr (has_sibling<Problem>) {
        // Unpinned, the results of all passes would be worked out ahead of the first, and crowd the registers.
        f32 own[4] = {reals[0], reals[Problem::tile_n / 2], reals[1], reals[Problem::tile_n / 2 + 1]};
        pin_all(own);
        staging.write(i / 2, i % 2, {{to_stage<Problem>({own[0], own[1]}), to_stage<Problem>({own[2], own[3]})}});
      } else {
        staging.write(i / 2, i % 2, {to_stage<Problem>(reals[0]), to_stage<Problem>(reals[1])});
      }
    }
  }
}

/// The same for values that splitting cannot take: a warp works its sums out again, from the tensors Left and Right
/// themselves. A lane takes 4 rows by an eighth of the columns.
template <class Problem>
RICCI_DEVICE void put_plain_sums(const StagingTile<typename Problem::Tile>& staging, const Arguments& arguments,
                                 const WorkTile<Problem>& work, Count first) {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  using Sum = typename Problem::Sum;
  constexpr int rows = 4;
  constexpr int columns = StagingTile<typename Problem::Tile>::columns / 8;
  const Count thread = late_thread_index();
  const Count row = first_warp_row(thread) + thread % 32 / 8 * rows;
  const Count column = thread % 8 * columns;
  const Groups<Problem> groups(arguments);
  const Count end = smaller(work.end_step * Problem::tile_k, groups.k.size);

  Sum sums[rows * columns] = {};
  RICCI_ROLLED
  for (Count k = work.first_step * Problem::tile_k; k < end; ++k) {
    const Point shared = groups.batch.at(work.batch) + groups.k.at(k);
    Sum right[columns];
    RICCI_UNROLL
    for (int j = 0; j < columns; ++j) {
      const Point place = nearest_in<columns>(groups.n, work.first_column() + first + column, j);
      right[j] = Right::factor(*element<Right>(arguments, shared, place));
    }
    RICCI_UNROLL
    for (int i = 0; i < rows; ++i) {
      const Point place = nearest_in<rows>(groups.m, work.first_row() + row, i);
      const Sum left = Left::factor(left_element<Problem>(arguments, shared + place));
      RICCI_UNROLL
      for (int j = 0; j < columns; ++j) sums[i * columns + j] = multiply_add(left, right[j], sums[i * columns + j]);
    }
  }
  RICCI_UNROLL
  for (int i = 0; i < rows * columns; ++i) {
    staging.at(row + i / columns, column + i % columns) = to_stage<Problem>(sums[i]);
  }
}

/// Hands a warpgroup's rows of a tile to their sink, through a staging tile that it has finished multiplying.
template <class Problem>
RICCI_DEVICE void run_epilogue(Sums<Problem>& sums, const Arguments& arguments, const WorkTile<Problem>& work,
                               char* memory) {
  constexpr bool can_overflow = Problem::Engine::can_overflow;
  if constexpr (Scaled<typename Problem::Format>) Problem::Engine::unscale(sums, arguments, work);
  const Groups<Problem> groups(arguments);
  // Pieces err by more than the promise allows in a sum of very few terms, which a dynamic one may turn out to be.
  bool is_sound = true;
  if constexpr (can_overflow) is_sound = all_finite(sums) && groups.k.size >= 8;
  const Count columns = smaller(Problem::tile_n, groups.n.size - work.first_column());
  const typename Problem::Sink sink(arguments, work, memory);
  sink.drain(columns, [&](Count first) {
    sync_group();
    if (is_sound) {
      put_sums<Problem>(sink.staging, sums, first);
    } else if constexpr (can_overflow) {
      put_plain_sums<Problem>(sink.staging, arguments, work, first);
    }
    sync_group();
  });
}

}  // namespace ricci
