// The box family with nothing to sum: a transpose. A block loads its box of each input in that input's memory order,
// and stores it in the output's.
//
// A problem has Inputs, Output, Value and term, and:
//   Boxes   the origin of each block's box
//   Items   the points of one access to the output
#pragma once

#include "box_copy.cuh"

namespace ricci {

/// The elements of an input that one access to the output needs.
template <class Problem, class Input>
RICCI_DEVICE auto gather(Point mine, Point round) {
  constexpr int size = Problem::Items::size;
  const auto* first = image<Input>(ptx::shared_memory()) + Input::shared(mine) + Input::shared(round);
  if constexpr (Input::lies_like_output) {
    return read<Input, size>(first);
  } else {
    Vector<typename Input::Element, size> values;
    RICCI_UNROLL
    for (int i = 0; i < size; ++i) values[i] = first[Input::shared(Problem::Items::at(i))];
    return values;
  }
}

template <class Problem, class... Inputs>
RICCI_DEVICE void box_map(const Arguments& arguments, List<Inputs...> /*inputs*/) {
  using Output = typename Problem::Output;
  const Point origin = Problem::Boxes::at(ptx::block_index());
  (fetch_box<Inputs>(arguments, origin, ptx::shared_memory()), ...);
  ptx::copy_commit();
  ptx::copy_wait<0>();
  ptx::sync_block();
  store_box<Output>(Output::data(arguments), origin, [](Point mine, Point round) {
    return terms<Problem, Output::width>(gather<Problem, Inputs>(mine, round)...);
  });
}

template <class Problem>
RICCI_DEVICE void box_map(const Arguments& arguments) {
  box_map<Problem>(arguments, typename Problem::Inputs{});
}

}  // namespace ricci
