// One link of a chain: a sum of terms whose factors, like its result, are tiles in shared memory.
//
// A shared tile has Element, `start` in bytes, and `shared`, the offset of a point of the block tile in elements. A
// link sees each shared tile through a view, which has:
//   SharedTile
//   Accesses   the places, from a thread's corner, of the vectors that it holds in registers at one time
//   width      of those vectors
//   item       which of those registers a point of the link's Terms uses
//
// A link has Value, `identity` if it sums, `step`, which adds one term to a sum, and:
//   Factors, Result   views
//   Corners           one for each register tile of results that a thread works out
//   in_block_tile     false where a register tile overhangs the block tile. Factors read there are in the shared tiles,
//                     and go unused
//   K                 the turns of the sum's loop, `unrolling` of them at a time
//   Terms             those of one turn, numbered as if a thread's points were neighbours
#pragma once

#include "operand.cuh"

namespace ricci {

template <class SharedTile>
RICCI_DEVICE auto* element_of(const Point& outer, const Point& inner) {
  auto* const first = reinterpret_cast<typename SharedTile::Element*>(ptx::shared_memory() + SharedTile::start);
  return first + SharedTile::shared(outer) + SharedTile::shared(inner);
}

/// Deals the points of `Order` out to a block of `Threads`. In each round a thread has the point `mine() +
/// rest(round)`. Where the order allows, the second part is the same for all threads, and so is often known while
/// compiling.
template <class Order, Count Threads>
struct Deal {
  static constexpr Count rounds = divide_up(Order::size, Threads);
  static constexpr bool is_separable = Order::has_period(Threads);

  Count thread = late_thread_index();

  RICCI_DEVICE bool has(Count round) const {
    return (round + 1) * Threads <= Order::size || round * Threads + thread < Order::size;
  }

  RICCI_DEVICE Point mine() const { return Order::at(is_separable ? thread : 0); }
  RICCI_DEVICE Point rest(Count round) const { return Order::at(round * Threads + (is_separable ? 0 : thread)); }
};

template <class View, class Element = typename View::SharedTile::Element>
using SharedAccess = Vector<Element, View::width, View::width * sizeof(Element)>;

template <class View>
using Part = Vector<typename View::SharedTile::Element, View::Accesses::size * View::width>;

template <class View>
RICCI_DEVICE void read_access(Part<View>& part, const Point& corner, Count number) {
  const auto* first = element_of<typename View::SharedTile>(corner, View::Accesses::at(number));
  const SharedAccess<View> access = *reinterpret_cast<const SharedAccess<View>*>(first);
  RICCI_UNROLL
  for (int i = 0; i < View::width; ++i) part[number * View::width + i] = access[i];
}

template <class View>
RICCI_DEVICE Part<View> read_part(const Point& corner) {
  Part<View> part;
  RICCI_UNROLL
  for (Count number = 0; number < View::Accesses::size; ++number) read_access<View>(part, corner, number);
  return part;
}

/// Where a tile overhangs the block tile lie the results of other threads, which may be writing them.
template <class Link, class View = typename Link::Result>
RICCI_DEVICE void read_results(const Point& corner, Part<View>& results) {
  RICCI_UNROLL
  for (Count number = 0; number < View::Accesses::size; ++number) {
    if (Link::in_block_tile(corner + View::Accesses::at(number))) read_access<View>(results, corner, number);
  }
}

template <class Link, class View = typename Link::Result>
RICCI_DEVICE void write_results(const Point& corner, const Part<View>& results) {
  RICCI_UNROLL
  for (Count number = 0; number < View::Accesses::size; ++number) {
    const Point place = View::Accesses::at(number);
    if (!Link::in_block_tile(corner + place)) continue;
    SharedAccess<View> access;
    RICCI_UNROLL
    for (int i = 0; i < View::width; ++i) access[i] = results[number * View::width + i];
    *reinterpret_cast<SharedAccess<View>*>(element_of<typename View::SharedTile>(corner, place)) = access;
  }
}

template <class Link, class... Factors>
RICCI_DEVICE void add_terms(const Arguments& arguments, Part<typename Link::Result>& sums,
                            const Part<Factors>&... parts) {
  RICCI_UNROLL
  for (Count number = 0; number < Link::Terms::size; ++number) {
    const Point term = Link::Terms::at(number);
    auto& sum = sums[Link::Result::item(term)];
    sum = Link::step(arguments, sum, parts[Factors::item(term)]...);
  }
}

/// Works out the link's results for the block tile. If it `resumes`, their shared tile holds the sums so far.
template <class Link, Count Threads, class... Factors>
RICCI_DEVICE void run_link(List<Factors...> /*factors*/, const Arguments& arguments, bool resumes) {
  const Deal<typename Link::Corners, Threads> corners;
  RICCI_ROLLED
  for (Count round = 0; round < corners.rounds && corners.has(round); ++round) {
    const Point corner = corners.mine() + corners.rest(round);
    Part<typename Link::Result> sums{};
    if (resumes) {
      read_results<Link>(corner, sums);
    } else if constexpr (requires { Link::identity(); }) {
      RICCI_UNROLL
      for (auto& sum : sums.item) sum = Link::identity();
    }
    RICCI_UNROLL_BY(Link::unrolling)
    for (Count turn = 0; turn < Link::K::size; ++turn) {
      add_terms<Link, Factors...>(arguments, sums, read_part<Factors>(corner + Link::K::at(turn))...);
    }
    write_results<Link>(corner, sums);
  }
}

}  // namespace ricci
