// The reduce family: a reduction group of threads shares each sum, and several blocks may share it too.
//
// A problem has the bodies Term and Epilogue, what ReductionGroup asks for, and:
//   Outputs, Sum   the orders of the outputs and of each one's terms, one of them in vectors
//   splits         blocks that share a sum; each writes its own copy of the outputs, `split_stride` after the last
#pragma once

#include "reduction_group.cuh"

namespace ricci {

template <class Problem>
RICCI_DEVICE void reduce(const Arguments& arguments) {
  using Term = typename Problem::Term;
  using Epilogue = typename Problem::Epilogue;
  const auto outputs = walk_of<typename Problem::Outputs>(arguments);
  const auto sum = walk_of<typename Problem::Sum>(arguments);
  const ReductionGroup<Problem> group;
  const Count blocks = divide_up(outputs.size, ReductionGroup<Problem>::groups);
  const Count share = divide_up(divide_up(sum.size, Problem::splits), Problem::group_size) * Problem::group_size;

  const Count split = ptx::block_index() / blocks;
  const Count number = ptx::block_index() % blocks * ReductionGroup<Problem>::groups + group.number();
  const Point point = nearest_in(outputs, number);

  const Count end = smaller((split + 1) * share, sum.size);
  const auto parts =
      sum_terms<Term, 4>(arguments, point, {}, sum, split * share + group.member(), end, Problem::group_size);

  const auto sums = group.template combine<Term>(parts);
  if (group.member() != 0 || number >= outputs.size) return;
  store(typename Epilogue::Outputs{}, arguments, point, {}, evaluate<Epilogue>(arguments, point, {}, sums),
        split * Problem::split_stride(arguments));
}

}  // namespace ricci
