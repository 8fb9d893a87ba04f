// The map family: each thread works out whole vectors of the outputs by itself.
//
// A problem has the body Epilogue, and if it sums the body Term, and:
//   threads   in a block
//   rounds    tiles for each thread. The loads of all its vectors are in flight together
//   Tiles     the corners of the tiles
//   inside    moves a corner back if its tile would overhang the tensors, so the last two tiles may overlap
//   Tile      the vectors of a tile. Those of a stencil or a convolution share loads
//   Sum       the points that are combined into each element, `unrolling` of them at a time
#pragma once

#include "body.cuh"

namespace ricci {

template <class Problem>
RICCI_DEVICE auto results_at(const Arguments& arguments, const Point& corner, const Point& place) {
  if constexpr (requires { typename Problem::Term; }) {
    const auto sum = walk_of<typename Problem::Sum>(arguments);
    const auto sums =
        sum_terms<typename Problem::Term, Problem::unrolling>(arguments, corner, place, sum, 0, sum.size, 1);
    return evaluate<typename Problem::Epilogue>(arguments, corner, place, sums);
  } else {
    return evaluate<typename Problem::Epilogue>(arguments, corner, place);
  }
}

template <class Problem>
RICCI_DEVICE void map(const Arguments& arguments) {
  using Epilogue = typename Problem::Epilogue;
  using Tile = typename Problem::Tile;
  const auto tiles = walk_of<typename Problem::Tiles>(arguments);
  const auto corner_of = [&](Count number) { return Problem::inside(locate(arguments, nearest_in(tiles, number))); };
  const Count first = Count{ptx::block_index()} * (Problem::threads * Problem::rounds) + ptx::thread_index();

  Values<Epilogue> results[Problem::rounds][Tile::size];
  RICCI_UNROLL
  for (int round = 0; round < Problem::rounds; ++round) {
    const Point corner = corner_of(first + round * Problem::threads);
    RICCI_UNROLL
    for (Count i = 0; i < Tile::size; ++i) results[round][i] = results_at<Problem>(arguments, corner, Tile::at(i));
  }

  RICCI_UNROLL
  for (int round = 0; round < Problem::rounds; ++round) {
    const Count number = first + round * Problem::threads;
    if (number >= tiles.size) break;
    const Point corner = corner_of(number);
    RICCI_UNROLL
    for (Count i = 0; i < Tile::size; ++i) {
      store(typename Epilogue::Outputs{}, arguments, corner, Tile::at(i), results[round][i]);
    }
  }
}

}  // namespace ricci
