// The reduce family: a team of threads shares each sum, and several blocks may share it too.
//
// A problem has Inputs, Output, Value, term, identity, combine and finish, and:
//   threads        in a block
//   team           threads that share a sum; a power of two
//   along_sum      whether vectors, and neighbouring threads, lie along the sum rather than across the outputs
//   width          of a vector
//   Outputs, Sum   the orders of the outputs and of each one's terms, one of them in vectors
//   splits         blocks that share a sum; each writes its own copy of the output, `split_stride` after the last
#pragma once

#include "operand.cuh"

namespace ricci {

/// Combines the values of a team as a binary tree. Only its first member has the result.
template <class Problem, int MemberStride, class Values>
RICCI_DEVICE Values combine_team(Values values, unsigned member) {
  Values* const mine = reinterpret_cast<Values*>(ptx::shared_memory()) + ptx::thread_index();
  RICCI_UNROLL
  for (unsigned half = Problem::team / 2; half > 0; half /= 2) {
    if (member >= half && member < 2 * half) *mine = values;
    ptx::sync_block();
    if (member < half) accumulate<Problem>(values, mine[half * MemberStride]);
  }
  return values;
}

template <class Problem>
RICCI_DEVICE void reduce(const Arguments& arguments) {
  using Value = typename Problem::Value;
  using Output = typename Problem::Output;
  using Outputs = typename Problem::Outputs;
  using Sum = typename Problem::Sum;
  constexpr int teams = Problem::threads / Problem::team;
  constexpr int results = Problem::along_sum ? 1 : Problem::width;
  constexpr Count blocks = divide_up(Outputs::size, teams);
  constexpr Count share = divide_up(divide_up(Sum::size, Problem::splits), Problem::team) * Problem::team;

  const unsigned thread = ptx::thread_index();
  const unsigned member = Problem::along_sum ? thread % Problem::team : thread / teams;
  const Count split = ptx::block_index() / blocks;
  const Count number =
      ptx::block_index() % blocks * teams + (Problem::along_sum ? thread / Problem::team : thread % teams);
  const Point point = nearest<Outputs>(number);

  Vector<Value, Problem::width> sums;
  RICCI_UNROLL
  for (Value& sum : sums.item) sum = Problem::identity();
  const Count end = smaller((split + 1) * share, Sum::size);
  RICCI_UNROLL_BY(4)
  for (Count k = split * share + member; k < end; k += Problem::team) {
    accumulate<Problem>(sums, terms_at<Problem>(arguments, point, Sum::at(k), typename Problem::Inputs{}));
  }

  Vector<Value, results> values;
  RICCI_UNROLL
  for (int i = 0; i < Problem::width; ++i) {
    values[i % results] = i < results ? sums[i] : Problem::combine(values[0], sums[i]);
  }
  values = combine_team<Problem, Problem::along_sum ? 1 : teams>(values, member);
  if (member != 0 || number >= Outputs::size) return;
  write<Output, results>(Output::data(arguments) + split * Problem::split_stride + Output::offset(point),
                         [&](int i) { return Problem::finish(values[i]); });
}

}  // namespace ricci
