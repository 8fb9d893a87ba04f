// Moves the part of a tensor that lies in a tile between global and shared memory, in the tensor's own memory order.
//
// Beside what operand.cuh asks for, an operand of a tile has:
//   Threads, Rounds   a thread's accesses start at the sums of its point of the first and each point of the second
//   in_block_tile     false for such sums as overshoot the tile
//   in_tensor         false for points of a tile that overhangs the tensor
//   shared            the offset of a point of the tile in shared memory, in elements
//   shared_start      where the shared tile starts in a stage, in bytes
//   skewed_axis       if it has one: its stride there is one more than a multiple of the width, so that the vectors of
//                     a transpose's output fall on different banks. Each row then moves back to an aligned place
//
// The problem's Tile is how results are dealt out for storing. It has the first four of these, and:
//   inside            moves an access that overhangs the tensors back into them
//   together          how many rounds are worked out before any of them is stored
//   unrolling         of the loop over rounds, if they go one by one
#pragma once

#include "body.cuh"

namespace ricci {

template <class Operand>
RICCI_DEVICE auto* shared_tile(char* stage) {
  return reinterpret_cast<typename Operand::Element*>(stage + Operand::shared_start);
}

/// How far before its `shared` offset a point lies.
template <class Operand>
RICCI_DEVICE Index skew(const Point& point) {
  if constexpr (requires { Operand::skewed_axis; }) {
    return point[Operand::skewed_axis] & (Operand::width - 1);
  } else {
    return 0;
  }
}

/// Starts to copy an input's part of the tile at `origin` into a stage. Points outside the tensor read as zero.
template <class Input>
RICCI_DEVICE void load_tile(const Arguments& arguments, Point origin, char* stage) {
  if (ptx::thread_index() >= Input::Threads::size) return;
  const Point mine = Input::Threads::at(ptx::thread_index());
  const Point start = origin + mine;
  const auto* const first = Input::data(arguments) + Input::offset(locate(arguments, start));
  RICCI_UNROLL
  for (Count number = 0; number < Input::Rounds::size; ++number) {
    const Point round = Input::Rounds::at(number);
    if (Input::in_block_tile(mine + round)) {
      load_to_shared<Input>(
          shared_tile<Input>(stage) + Input::shared(mine) + Input::shared(round) - skew<Input>(mine + round),
          first + Input::offset(locate(arguments, round)), Input::in_tensor(locate(arguments, start + round)));
    }
  }
}

template <class Problem, class ResultOf>
RICCI_DEVICE void store_one_by_one(const Arguments& arguments, const Point& mine, const Point& start, Index shift,
                                   ResultOf result_of) {
  using Tile = typename Problem::Tile;
  RICCI_UNROLL_BY(Tile::unrolling)
  for (Count number = 0; number < Tile::Rounds::size; ++number) {
    const Point round = Tile::Rounds::at(number);
    if (!Tile::in_block_tile(mine + round)) continue;
    const auto results = result_of(round);
    if (Tile::in_tensor(locate(arguments, start + round))) {
      store(typename Problem::Epilogue::Outputs{}, arguments, start, round, results, shift);
    }
  }
}

/// No load is moved past a store, so those of several rounds come first, and wait for memory together.
template <class Problem, class ResultOf>
RICCI_DEVICE void store_together(const Arguments& arguments, const Point& mine, const Point& start, Index shift,
                                 ResultOf result_of) {
  using Tile = typename Problem::Tile;
  RICCI_UNROLL
  for (Count first = 0; first < Tile::Rounds::size; first += Tile::together) {
    decltype(result_of(start)) results[Tile::together];
    RICCI_UNROLL
    for (Count i = 0; i < smaller(Tile::together, Tile::Rounds::size - first); ++i) {
      const Point round = Tile::Rounds::at(first + i);
      results[i] = result_of(Tile::in_block_tile(mine + round) ? round : Point{});
    }
    RICCI_UNROLL
    for (Count i = 0; i < smaller(Tile::together, Tile::Rounds::size - first); ++i) {
      const Point round = Tile::Rounds::at(first + i);
      if (Tile::in_block_tile(mine + round) && Tile::in_tensor(locate(arguments, start + round))) {
        store(typename Problem::Epilogue::Outputs{}, arguments, start, round, results[i], shift);
      }
    }
  }
}

/// Stores the results of the tile at `origin`, `shift` elements further on in each output. Each access is
/// `results_at(mine, round, point)`, where the first two add up to its place in the tile.
template <class Problem, class ResultsAt>
RICCI_DEVICE void store_tile(const Arguments& arguments, Point origin, Index shift, ResultsAt results_at) {
  using Tile = typename Problem::Tile;
  using Epilogue = typename Problem::Epilogue;
  if (ptx::thread_index() >= Tile::Threads::size) return;
  const Point mine = Tile::Threads::at(ptx::thread_index());
  const Point start = origin + mine;
  const auto result_of = [&](const Point& round) {
    if constexpr (Epilogue::can_fault) {
      if (!Tile::in_tensor(locate(arguments, start + round))) return Values<Epilogue>{};
    }
    return results_at(mine, round, Tile::inside(locate(arguments, start + round)));
  };

  if constexpr (Tile::together == 1) {
    store_one_by_one<Problem>(arguments, mine, start, shift, result_of);
  } else {
    store_together<Problem>(arguments, mine, start, shift, result_of);
  }
}

}  // namespace ricci
