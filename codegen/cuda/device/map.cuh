// The map family: each thread works out whole vectors of the output by itself.
//
// A problem has Inputs, Output, Value, term, finish and (if it sums) combine, and:
//   threads   in a block
//   width     of a vector
//   rounds    vectors for each thread, whose loads are all in flight together
//   Outputs   the order of the output's vectors
//   Sum       the points that are combined into each element
#pragma once

#include "operand.cuh"

namespace ricci {

template <class Problem>
RICCI_DEVICE void map(const Arguments& arguments) {
  using Output = typename Problem::Output;
  using Outputs = typename Problem::Outputs;
  using Sum = typename Problem::Sum;
  constexpr typename Problem::Inputs inputs;
  const Count first = Count{ptx::block_index()} * (Problem::threads * Problem::rounds) + ptx::thread_index();

  Vector<typename Problem::Value, Problem::width> values[Problem::rounds];
  RICCI_UNROLL
  for (int round = 0; round < Problem::rounds; ++round) {
    const Point point = nearest<Outputs>(first + round * Problem::threads);
    values[round] = terms_at<Problem>(arguments, point, Point{}, inputs);
    if constexpr (Sum::size > 1) {
      RICCI_UNROLL_BY(8)
      for (Count k = 1; k < Sum::size; ++k) {
        accumulate<Problem>(values[round], terms_at<Problem>(arguments, point, Sum::at(k), inputs));
      }
    }
  }

  RICCI_UNROLL
  for (int round = 0; round < Problem::rounds; ++round) {
    const Count number = first + round * Problem::threads;
    if (number >= Outputs::size) break;
    write<Output, Problem::width>(Output::data(arguments) + Output::offset(nearest<Outputs>(number)),
                                  [&](int i) { return Problem::finish(values[round][i]); });
  }
}

}  // namespace ricci
