// The grouped kernel for work with no reuse: sums of products or of one factor, copies, and zeros. A problem also has
// the `lanes` that share each result, which are 1 or a warp.
#pragma once

#include "block_table.cuh"
#include "reduction_group.cuh"

namespace ricci {

template <class Problem, int Factors, int Points, class Element = typename Problem::Element>
RICCI_DEVICE void add_terms(const Arguments& arguments, const TaskTile<Problem>& tile, const Index (&entries)[Points],
                            Element (&sums)[Points]) {
  RICCI_ROLLED
  for (int term = 0; term < tile.terms(); ++term) {
    Index starts[Factors][Points];
    const i64* folds[Factors];
    RICCI_UNROLL
    for (int side = 0; side < Factors; ++side) {
      const View view = tile.factor(term, side);
      folds[side] = view.inner();
      RICCI_UNROLL
      for (int point = 0; point < Points; ++point) starts[side][point] = view.start(entries[point]);
    }

    // Each thread waits for several loads together: those of its points, or else those of some depths.
    constexpr int together = Points == 1 ? 4 : 1;
    const int depth = tile.depth(term);
    RICCI_ROLLED
    for (int k = static_cast<int>(ptx::thread_index() % Problem::lanes); k < depth; k += together * Problem::lanes) {
      Element values[together][Factors][Points] = {};
      RICCI_UNROLL
      for (int n = 0; n < together * Factors; ++n) {
        const int side = n % Factors;
        if (k + n / Factors * Problem::lanes >= depth) break;
        const Index offset = unfold(folds[side], k + n / Factors * Problem::lanes);
        RICCI_UNROLL
        for (int point = 0; point < Points; ++point) {
          values[n / Factors][side][point] = element_at<Element>(arguments.factors[side], starts[side][point] + offset);
        }
      }
      RICCI_UNROLL
      for (int n = 0; n < together * Points; ++n) {
        const auto& own = values[n / Points];
        const int point = n % Points;
        sums[point] = Factors == 1 ? add(sums[point], own[0][point])
                                   : multiply_add(own[0][point], own[Factors - 1][point], sums[point]);
      }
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
  if (arguments.factors[1] == nullptr) {
    add_terms<Problem, 1>(arguments, tile, entries, sums);
  } else {
    add_terms<Problem, 2>(arguments, tile, entries, sums);
  }

  const View result = tile.result();
  RICCI_UNROLL
  for (int point = 0; point < points; ++point) {
    RICCI_UNROLL
    for (int mask = Problem::lanes / 2; mask > 0; mask /= 2)
      sums[point] = add(sums[point], exchange(sums[point], mask));
    if (point * groups + group < tile.entries && ptx::thread_index() % Problem::lanes == 0) {
      store_at(arguments.result, result.start(entries[point]), sums[point]);
    }
  }
}

}  // namespace ricci
