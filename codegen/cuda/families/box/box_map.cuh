// The box family with nothing to sum: a transpose. A block loads its tile of each input in that input's memory order,
// and stores it in the outputs'.
//
// A problem has Tile, the body Epilogue, and:
//   Held         the operands that go through shared memory
//   BlockTiles   the origin of each block's tile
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
RICCI_DEVICE void box_map(const Arguments& arguments, List<Inputs...> /*inputs*/) {
  const Point origin = walk_of<typename Problem::BlockTiles>(arguments).at(ptx::block_index());
  (load_tile<Inputs>(arguments, origin, ptx::shared_memory()), ...);
  ptx::copy_commit();
  ptx::copy_wait<0>();
  ptx::sync_block();
  store_tile<Problem>(arguments, origin, 0, [&](const Point& mine, const Point& round, const Point& point) {
    return evaluate<typename Problem::Epilogue>(arguments, point, {}, gather<Problem, Inputs>(mine, round)...);
  });
}

template <class Problem>
RICCI_DEVICE void box_map(const Arguments& arguments) {
  box_map<Problem>(arguments, typename Problem::Held{});
}

}  // namespace ricci
