// Moves the part of a tensor that lies in a box between global and shared memory, in the tensor's own memory order.
//
// Beside what operand.cuh asks for, an operand of a box has:
//   Threads, Rounds   a thread's accesses start at the sums of its point of the first and each point of the second
//   in_box            false for such sums as overshoot the box
//   in_tensor         false for points of a box that overhangs the tensor
//   shared            the offset of a point of the box in its image in shared memory, in elements
//   shared_start      where that image starts in a stage, in bytes
#pragma once

#include "operand.cuh"

namespace ricci {

template <class Operand>
RICCI_DEVICE auto* image(char* stage) {
  return reinterpret_cast<typename Operand::Element*>(stage + Operand::shared_start);
}

/// Calls `visit(global, mine, round, inside)` for each access of this thread, which starts at `mine + round` in the
/// box.
template <class Operand, class Element, class Visit>
RICCI_DEVICE void for_each_access(Element* data, Point origin, Visit visit) {
  if (ptx::thread_index() >= Operand::Threads::size) return;
  const Point mine = Operand::Threads::at(ptx::thread_index());
  const Point start = origin + mine;
  Element* const first = data + Operand::offset(start);
  RICCI_UNROLL
  for (Count number = 0; number < Operand::Rounds::size; ++number) {
    const Point round = Operand::Rounds::at(number);
    if (Operand::in_box(mine + round)) {
      visit(first + Operand::offset(round), mine, round, Operand::in_tensor(start + round));
    }
  }
}

/// Starts to copy an input's part of the box at `origin` into a stage. Points outside the tensor read as zero.
template <class Input>
RICCI_DEVICE void fetch_box(const Arguments& arguments, Point origin, char* stage) {
  for_each_access<Input>(Input::data(arguments), origin, [&](auto* global, Point mine, Point round, bool inside) {
    fetch<Input>(image<Input>(stage) + Input::shared(mine) + Input::shared(round), global, inside);
  });
}

/// Writes the output's part of the box at `origin`, taking each access from `values_at(mine, round)`.
template <class Output, class ValuesAt>
RICCI_DEVICE void store_box(typename Output::Element* data, Point origin, ValuesAt values_at) {
  for_each_access<Output>(data, origin, [&](auto* global, Point mine, Point round, bool inside) {
    const auto values = values_at(mine, round);
    if (inside) write<Output, Output::width>(global, [&](int i) { return values[i]; });
  });
}

}  // namespace ricci
