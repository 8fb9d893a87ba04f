// The reduce family: a team of threads shares each sum, and several blocks may share it too.
//
// A problem has the bodies Term and Finish, what Team asks for, and:
//   Outputs, Sum   the orders of the outputs and of each one's terms, one of them in vectors
//   splits         blocks that share a sum; each writes its own copy of the outputs, `split_stride` after the last
#pragma once

#include "team.cuh"

namespace ricci {

template <class Problem>
RICCI_DEVICE void reduce(const Arguments& arguments) {
  using Term = typename Problem::Term;
  using Finish = typename Problem::Finish;
  const auto outputs = walk_of<typename Problem::Outputs>(arguments);
  const auto sum = walk_of<typename Problem::Sum>(arguments);
  const Team<Problem> team;
  const Count blocks = divide_up(outputs.size, Team<Problem>::teams);
  const Count share = divide_up(divide_up(sum.size, Problem::splits), Problem::team) * Problem::team;

  const Count split = ptx::block_index() / blocks;
  const Count number = ptx::block_index() % blocks * Team<Problem>::teams + team.number();
  const Point point = nearest_in(outputs, number);

  const Count end = smaller((split + 1) * share, sum.size);
  const auto parts = sum_terms<Term, 4>(arguments, point, {}, sum, split * share + team.member(), end, Problem::team);

  const auto sums = team.template combine<Term>(parts);
  if (team.member() != 0 || number >= outputs.size) return;
  store(typename Finish::Outputs{}, arguments, point, {}, evaluate<Finish>(arguments, point, {}, sums),
        split * Problem::split_stride(arguments));
}

}  // namespace ricci
