// The box family with nothing to sum: a transpose. A block loads its tile of each input in that input's memory order,
// and stores it in the outputs'.
//
// A problem has Tile, the body Epilogue, and:
//   Held         the operands that go through shared memory
//   BlockTiles   the origin of each block's tile
// A stencil would hold a tile for each shift of an input, and a guarded load has none. So such a problem has these in
// place of Held:
//   Inputs       the operands, which are read one element at a time
//   Results      the shared tile of the results, in the inputs' memory order. It has `inside` too
#pragma once

#include "box_copy.cuh"

namespace ricci {

/// The elements of an input that one access to the output needs.
template <class Problem, class Input>
RICCI_DEVICE auto gather(Point mine, Point round) {
  using Items = typename Problem::Epilogue::Items;
  constexpr int size = Items::size;
  const auto* first = shared_tile<Input>(ptx::shared_memory()) + Input::shared(mine) + Input::shared(round);
  if constexpr (Input::lies_like_output) {
    return read<Input, size>(first);
  } else {
    Vector<typename Input::Element, size> values;
    RICCI_UNROLL
    for (int i = 0; i < size; ++i) values[i] = first[Input::shared(Items::at(i)) - skew<Input>(Items::at(i))];
    return values;
  }
}

template <class Problem, class... Inputs>
RICCI_DEVICE void transpose_inputs(const Arguments& arguments, const Point& origin, List<Inputs...> /*inputs*/) {
  (load_tile<Inputs>(arguments, origin, ptx::shared_memory()), ...);
  ptx::copy_commit();
  ptx::copy_wait<0>();
  ptx::sync_block();
  store_tile<Problem>(arguments, origin, 0, [&](const Point& mine, const Point& round, const Point& point) {
    return evaluate<typename Problem::Epilogue>(arguments, point, {}, gather<Problem, Inputs>(mine, round)...);
  });
}

template <class Problem, class... Inputs>
RICCI_DEVICE void work_out_tile(const Arguments& arguments, const Point& origin, List<Inputs...> /*inputs*/) {
  using Results = typename Problem::Results;
  using Rounds = typename Results::Rounds;
  if (ptx::thread_index() >= Results::Threads::size) return;
  const Point mine = Results::Threads::at(ptx::thread_index());
  typename Results::Element values[Rounds::size];
  RICCI_UNROLL
  for (Count number = 0; number < Rounds::size; ++number) {
    const Point point = Results::inside(locate(
        arguments, origin + mine + (Results::in_block_tile(mine + Rounds::at(number)) ? Rounds::at(number) : Point{})));
    values[number] = value_at<typename Problem::Epilogue>(arguments, point, *element<Inputs>(arguments, point, {})...);
  }
  auto* const first = shared_tile<Results>(ptx::shared_memory()) + Results::shared(mine);
  RICCI_UNROLL
  for (Count number = 0; number < Rounds::size; ++number) {
    if (Results::in_block_tile(mine + Rounds::at(number))) first[Results::shared(Rounds::at(number))] = values[number];
  }
}

template <class Problem>
RICCI_DEVICE void box_map(const Arguments& arguments) {
  const Point origin = walk_of<typename Problem::BlockTiles>(arguments).at(ptx::block_index());
  if constexpr (requires { typename Problem::Held; }) {
    transpose_inputs<Problem>(arguments, origin, typename Problem::Held{});
  } else {
    work_out_tile<Problem>(arguments, origin, typename Problem::Inputs{});
    ptx::sync_block();
    store_tile<Problem>(arguments, origin, 0, [](const Point& mine, const Point& round, const Point& /*point*/) {
      return gather<Problem, typename Problem::Results>(mine, round);
    });
  }
}

}  // namespace ricci
