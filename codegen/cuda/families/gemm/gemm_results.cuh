// What the gemm family does with the sums of a tile: a *sink* drains them. The one here puts them in a staging tile, a
// few columns at a time, and takes them from there in the order of memory.
//
// A problem has Sink, the body Epilogue, `split_stride` from one copy of the output to the next, and Tile, which has:
//   width, along_m   of that order
//   Element          what the staging tile holds: sums, or else narrower results, if those need nothing else
//   together         the rounds whose results are worked out before any is stored
#pragma once

#include "gemm_sums.cuh"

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

  RICCI_DEVICE void drain(const TileSums<Problem>& sums) const {
    start(typename Problem::Epilogue::Inputs{}, sums.columns(), [&](Count first) {
      sync_group();
      sums.for_each_pair(first, [&](int pair, int half, const auto& held) {
        typename StagingTile<typename Problem::Tile>::Pair values;
        RICCI_UNROLL
        for (int i = 0; i < StagingTile<typename Problem::Tile>::pair_size; ++i) values[i] = to_stage<Problem>(held[i]);
        this->staging.write(pair, half, values);
      });
      sync_group();
    });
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

/// Hands a warpgroup's rows of a tile to their sink, with a staging tile that it has finished multiplying.
template <class Problem>
RICCI_DEVICE void run_epilogue(Sums<Problem>& sums, const Arguments& arguments, const WorkTile<Problem>& work,
                               char* memory) {
  if constexpr (Scaled<typename Problem::Format>) Problem::Engine::unscale(sums, arguments, work);
  typename Problem::Sink(arguments, work, memory).drain({sums, arguments, work});
}

}  // namespace ricci
