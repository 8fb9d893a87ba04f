// The grouped kernel for work with no reuse: sums of products or of one factor, copies, and zeros. A problem also has
// the `lanes` that share each result, which are 1 or a warp.
#pragma once

#include "block_table.cuh"
#include "reduction_group.cuh"

namespace ricci {

/// Where one factor of a term lies, for each of a thread's results.
template <class Element, int Points>
struct SumFactor {
  const char* data;
  const i64* depth_fold;
  Index starts[Points];

  RICCI_DEVICE SumFactor(const char* tensor, View view, const Index (&entries)[Points])
      : data(tensor), depth_fold(view.inner()) {
    RICCI_UNROLL
    for (int point = 0; point < Points; ++point) starts[point] = view.start(entries[point]);
  }

  RICCI_DEVICE void read(Element (&values)[Points], int k) const {
    const Index offset = unfold(depth_fold, k);
    RICCI_UNROLL
    for (int point = 0; point < Points; ++point) values[point] = element_at<Element>(data, starts[point] + offset);
  }
};

/// Each thread waits for several loads together: those of its points, or else those of some depths.
template <int Lanes, bool HasRight, class Element, int Points>
RICCI_DEVICE void add_term(Element (&sums)[Points], const SumFactor<Element, Points>& left,
                           const SumFactor<Element, Points>& right, int depth) {
  constexpr int together = Points == 1 ? 4 : 1;
  RICCI_ROLLED
  for (int k = static_cast<int>(ptx::thread_index() % Lanes); k < depth; k += together * Lanes) {
    Element lefts[together][Points] = {};
    Element rights[together][Points] = {};
    RICCI_UNROLL
    for (int d = 0; d < together; ++d) {
      if (k + d * Lanes >= depth) break;
      left.read(lefts[d], k + d * Lanes);
      if constexpr (HasRight) right.read(rights[d], k + d * Lanes);
    }
    RICCI_UNROLL
    for (int n = 0; n < together * Points; ++n) {
      Element& sum = sums[n % Points];
      const Element value = lefts[n / Points][n % Points];
      sum = HasRight ? multiply_add(value, rights[n / Points][n % Points], sum) : add(sum, value);
    }
  }
}

template <class Problem>
RICCI_DEVICE void block_sums(const Arguments& arguments) {
  using Element = typename Problem::Element;
  constexpr int groups = Problem::threads / Problem::lanes;
  constexpr int points = Problem::batch / groups;
  const TaskTile<Problem> tile(arguments);
  const auto group = static_cast<int>(ptx::thread_index() / Problem::lanes);

  // Adding to -0 changes no value, so a copy keeps the sign of a zero.
  const f32 zero = tile.terms() > 0 ? -0.0F : 0.0F;
  Index entries[points];
  Element sums[points];
  RICCI_UNROLL
  for (int point = 0; point < points; ++point) {
    entries[point] = tile.first_entry + static_cast<Index>(smaller(point * groups + group, tile.entries - 1));
    sums[point] = cast<Element>(zero);
    if constexpr (is_complex<Element>) sums[point].imag = zero;
  }
  RICCI_ROLLED
  for (int term = 0; term < tile.terms(); ++term) {
    const SumFactor<Element, points> left(arguments.factors[0], tile.factor(term, 0), entries);
    if (arguments.factors[1] == nullptr) {
      add_term<Problem::lanes, false>(sums, left, left, tile.depth(term));
    } else {
      add_term<Problem::lanes, true>(sums, left, {arguments.factors[1], tile.factor(term, 1), entries},
                                     tile.depth(term));
    }
  }

  const View result = tile.result();
  RICCI_UNROLL
  for (int point = 0; point < points; ++point) {
    RICCI_UNROLL
    for (int mask = Problem::lanes / 2; mask > 0; mask /= 2) {
      sums[point] = add(sums[point], exchange(sums[point], mask));
    }
    if (point * groups + group < tile.entries && ptx::thread_index() % Problem::lanes == 0) {
      store_at(arguments.result, result.start(entries[point]), sums[point]);
    }
  }
}

}  // namespace ricci
