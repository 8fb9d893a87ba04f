// The chain family. A block takes a block tile of the kernel's index space through several links, which hand their
// results on in shared memory, and then goes on to its next block tile.
//
// A problem has the body Epilogue, and:
//   threads   in a block
//   Tiles     the origins of the block tiles on the output's axes
//   inside    moves an origin back if its tile would overhang the tensors, so the last two tiles may overlap
//   Steps     their origins on the axes that the last link sums
//   Links     as in chain_link.cuh, each with its Inputs
//   Sums      how the last link's SharedTile is read for storing: an operand without `data`, with the walk Accesses
//
// An input is an operand and a shared tile at once. It also has:
//   Accesses  the vectors of its part of a block tile
//   pace      the finest kind of Move that changes that part
#pragma once

#include "body.cuh"
#include "chain_link.cuh"

namespace ricci {

/// How a block comes to a block tile, from the coarsest way to the finest.
enum class Move : u8 { start, tile, step, none };

template <class Input, Count Threads>
RICCI_DEVICE void load_input(const Arguments& arguments, const Point& origin, Move move) {
  if (move > Input::pace) return;
  const Deal<typename Input::Accesses, Threads> accesses;
  const Point mine = accesses.mine();
  RICCI_UNROLL_BY(accesses.rounds <= 12 ? accesses.rounds : 4)
  for (Count round = 0; round < accesses.rounds; ++round) {
    if (!accesses.has(round)) continue;
    const Point rest = accesses.rest(round);
    load_to_shared<Input>(element_of<Input>(mine, rest), element<Input>(arguments, origin + mine, rest), true);
  }
}

/// Starts one group of copies, for those of a link's inputs that the move changes.
template <Count Threads, class... Inputs>
RICCI_DEVICE void load_inputs(List<Inputs...> /*inputs*/, [[maybe_unused]] const Arguments& arguments,
                              [[maybe_unused]] const Point& origin, [[maybe_unused]] Move move) {
  (load_input<Inputs, Threads>(arguments, origin, move), ...);
  ptx::copy_commit();
}

/// Runs the links on the block tile at hand. As soon as one is done, its inputs are loaded for the `next` block tile,
/// so they have the time of all the other links to arrive, and need no second buffer.
template <class Problem, int Length, class Link, class... Later>
RICCI_DEVICE void run_links(const Arguments& arguments, bool resumes, const Point& next, Move move) {
  constexpr bool is_last = sizeof...(Later) == 0;
  run_link<Link, Problem::threads>(typename Link::Factors{}, arguments, is_last && resumes);
  // Each other link has a group in flight, and the oldest is that of the one that follows.
  if constexpr (!is_last) ptx::copy_wait<Length - 2>();
  ptx::sync_block();
  load_inputs<Problem::threads>(typename Link::Inputs{}, arguments, next, move);
  if constexpr (!is_last) run_links<Problem, Length, Later...>(arguments, resumes, next, move);
}

/// Whether a point is at or past a corner on every axis.
RICCI_DEVICE bool is_past(const Point& point, const Point& corner) {
  bool holds = true;
  RICCI_UNROLL
  for (int axis = 0; axis < rank; ++axis) holds = holds && point[axis] >= corner[axis];
  return holds;
}

/// Stores the results of a tile. Where two block tiles overlap they have the same results, unless these depend on what
/// the output held. So if `skips_overlap`, a block tile that was moved back leaves that part to its neighbour.
template <class Problem>
RICCI_DEVICE void store_tile(const Arguments& arguments, const Point& tile) {
  using Sums = typename Problem::Sums;
  using Epilogue = typename Problem::Epilogue;
  constexpr Count together = Sums::together;
  const Deal<typename Sums::Accesses, Problem::threads> accesses;
  const Point start = Problem::inside(tile) + accesses.mine();
  const auto is_mine = [&](Count round) {
    return accesses.has(round) && (!Problem::skips_overlap || is_past(start + accesses.rest(round), tile));
  };
  // No load is moved past a store, so those of several rounds come first, and wait for memory together.
  RICCI_ROLLED
  for (Count first = 0; first < accesses.rounds; first += together) {
    Values<Epilogue> results[together] = {};
    RICCI_UNROLL
    for (Count i = 0; i < together; ++i) {
      if (!is_mine(first + i)) continue;
      const Point rest = accesses.rest(first + i);
      const auto sums = read<Sums, Epilogue::Items::size>(element_of<typename Sums::SharedTile>(accesses.mine(), rest));
      results[i] = evaluate<Epilogue>(arguments, start, rest, sums);
    }
    RICCI_UNROLL
    for (Count i = 0; i < together; ++i) {
      if (is_mine(first + i)) {
        store(typename Epilogue::Outputs{}, arguments, start, accesses.rest(first + i), results[i]);
      }
    }
  }
}

template <class Problem, class... Links>
RICCI_DEVICE void run_chain(List<Links...> /*links*/, const Arguments& arguments) {
  using Tiles = typename Problem::Tiles;
  using Steps = typename Problem::Steps;
  constexpr int length = sizeof...(Links);
  const Point start = Problem::inside(Tiles::at(ptx::block_index()));
  (load_inputs<Problem::threads>(typename Links::Inputs{}, arguments, start, Move::start), ...);

  RICCI_ROLLED
  for (Count tile = ptx::block_index(); tile < Tiles::size; tile += ptx::block_count()) {
    RICCI_ROLLED
    for (Count step = 0; step < Steps::size; ++step) {
      const bool stays = step + 1 < Steps::size;
      const Count next_tile = stays ? tile : tile + ptx::block_count();
      const Point next = Problem::inside(nearest<Tiles>(next_tile)) + Steps::at(stays ? step + 1 : 0);
      const Move leaving = next_tile < Tiles::size ? Move::tile : Move::none;
      ptx::copy_wait<length - 1>();
      ptx::sync_block();
      run_links<Problem, length, Links...>(arguments, step > 0, next, stays ? Move::step : leaving);
    }
    store_tile<Problem>(arguments, Tiles::at(tile));
  }
}

template <class Problem>
RICCI_DEVICE void chain(const Arguments& arguments) {
  run_chain<Problem>(typename Problem::Links{}, arguments);
}

}  // namespace ricci
