// The segment family: each result reduces its own range of the terms, in a reduction group.
//
// One long segment would keep its group busy after all others have ended. So the terms are cut into equal *parts*, and
// a first kernel reduces each part that lies wholly within a segment. That segment *owns* it.
//
// A problem is that of a reduction group. It has the bodies Bounds, Term and, for the results, Epilogue, and:
//   Lines, Columns     the results' axes that the bounds vary along, and the others
//   Terms              the axis of the terms
//   batch              the terms whose loads a thread waits for together
//   parts              how many there are; perhaps none
//   shortest_part      in terms
//   slices             blocks of the first kernel that share the columns of a part
//   owners, partials   scratch memory: a line for each part, and a total for each of its columns
#pragma once

#include "reduction_group.cuh"

namespace ricci {

template <class Problem>
RICCI_DEVICE Count part_length(const Arguments& arguments) {
  const Count length = divide_up(walk_of<typename Problem::Terms>(arguments).size, Problem::parts);
  return length < Problem::shortest_part ? Problem::shortest_part : length;
}

template <class Problem>
RICCI_DEVICE auto bounds_at(const Arguments& arguments, Count line) {
  const Point point = walk_of<typename Problem::Lines>(arguments).at(line);
  const auto [begin, end] = evaluate<typename Problem::Bounds>(arguments, point, {})[0];
  return Vector<Count, 2>{{static_cast<Count>(begin), static_cast<Count>(end)}};
}

/// Takes in a member's share of the terms from `first` to before `end`. They are summed in blocks, unless a second set
/// of sums would not fit the registers.
template <class Problem, class Term = typename Problem::Term>
RICCI_DEVICE void take_share(const Arguments& arguments, const Point& point, Count first, Count end,
                             Values<Term>& sums) {
  const auto terms = walk_of<typename Problem::Terms>(arguments);
  const ReductionGroup<Problem> group;
  const auto added_to = [&](Values<Term> own, Count from, Count to) {
    take_in_batches<Problem::batch>(terms, from, to, group.size,
                                    [&](const Point& inner) { own = evaluate<Term>(arguments, point, inner, own); });
    return own;
  };
  if constexpr (sizeof sums > 128) {
    sums = added_to(sums, first + group.member(), end);
  } else {
    accumulate<Term>(sums, sum_in_blocks<Term, 1>(first + group.member(), end, group.size, [&](Count from, Count to) {
                       return added_to(identities<Term, Term::Items::size>(), from, to);
                     }));
  }
}

template <class Problem>
RICCI_DEVICE void segment_parts(const Arguments& arguments) {
  using Term = typename Problem::Term;
  const Count part = ptx::block_index() / Problem::slices;
  const Count slice = ptx::block_index() % Problem::slices;
  const Count first = part * part_length<Problem>(arguments);
  const Count end = first + part_length<Problem>(arguments);
  const auto lines = walk_of<typename Problem::Lines>(arguments);
  const Count earlier = bisect(lines.size, [&](Count line) { return bounds_at<Problem>(arguments, line)[0] <= first; });
  if (slice == 0 && ptx::thread_index() == 0) reinterpret_cast<Count*>(Problem::owners(arguments))[part] = earlier - 1;
  if (earlier == 0 || bounds_at<Problem>(arguments, earlier - 1)[1] < end) return;

  const ReductionGroup<Problem> group;
  const auto columns = walk_of<typename Problem::Columns>(arguments);
  auto* const partials = reinterpret_cast<Values<Term>*>(Problem::partials(arguments)) + u64{part} * columns.size;
  RICCI_ROLLED
  for (Count start = slice * group.groups; start < columns.size; start += Problem::slices * group.groups) {
    const Count column = start + group.number();
    const Point point = lines.at(earlier - 1) + nearest_in(columns, column);
    auto share = identities<Term, Term::Items::size>();
    take_share<Problem>(arguments, point, first, end, share);
    const auto sums = group.template combine<Term>(share);
    if (column < columns.size && group.member() == 0) partials[column] = sums;
    if constexpr (ReductionGroup<Problem>::spans_warps) ptx::sync_block();
  }
}

/// Takes in a member's share of the parts that a line owns, and returns their terms. Since `bisect` keeps the order of
/// its tests, the owner of the first and the last has all between them too.
template <class Problem, class Term = typename Problem::Term>
RICCI_DEVICE Vector<Count, 2> take_parts(const Arguments& arguments, Count line, Count column, Vector<Count, 2> bounds,
                                         Values<Term>& sums) {
  if constexpr (Problem::parts > 0) {
    const Count length = part_length<Problem>(arguments);
    const Count first = divide_up(bounds[0], length);
    const Count end = bounds[1] / length;
    const auto* const owners = reinterpret_cast<const Count*>(Problem::owners(arguments));
    if (first < end && owners[first] == line && owners[end - 1] == line) {
      const ReductionGroup<Problem> group;
      const u64 columns = walk_of<typename Problem::Columns>(arguments).size;
      const auto* const partials = reinterpret_cast<const Values<Term>*>(Problem::partials(arguments)) + column;
      RICCI_UNROLL_BY(sizeof sums > 128 ? 1 : 4)
      for (Count part = first + group.member(); part < end; part += group.size) {
        accumulate<Term>(sums, partials[part * columns]);
      }
      return {{first * length, end * length}};
    }
  }
  return {{bounds[1], bounds[1]}};
}

template <class Problem>
RICCI_DEVICE void segment(const Arguments& arguments) {
  using Term = typename Problem::Term;
  using Epilogue = typename Problem::Epilogue;
  const ReductionGroup<Problem> group;
  const auto lines = walk_of<typename Problem::Lines>(arguments);
  const auto columns = walk_of<typename Problem::Columns>(arguments);
  const Count number = Count{ptx::block_index()} * group.groups + group.number();
  const bool is_spare = number >= lines.size * columns.size;
  const Count line = is_spare ? 0 : number / columns.size;
  const Count column = number % columns.size;
  const Point point = lines.at(line) + columns.at(column);

  const auto bounds = is_spare ? Vector<Count, 2>{} : bounds_at<Problem>(arguments, line);
  auto sums = identities<Term, Term::Items::size>();
  const auto taken = take_parts<Problem>(arguments, line, column, bounds, sums);
  RICCI_ROLLED
  for (Count first = bounds[0], end = taken[0];; first = taken[1], end = bounds[1]) {
    take_share<Problem>(arguments, point, first, end, sums);
    if (end == bounds[1]) break;
  }
  const auto totals = group.template combine<Term>(sums);
  if (is_spare || group.member() != 0) return;
  store(typename Epilogue::Outputs{}, arguments, point, {}, evaluate<Epilogue>(arguments, point, {}, totals));
}

}  // namespace ricci
