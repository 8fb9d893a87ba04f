// Keeps the next terms of a task in shared memory. A load from the table would wait behind all the copies in flight.
#pragma once

#include "block_table.cuh"

namespace ricci {

template <class Problem>
class TermWindow {
  static constexpr int fold_words = 12;

 public:
  /// The terms that are fetched at once. The window holds two such groups.
  static constexpr int group = 8;

  /// Its folds point into its own words if they fit there, and else into the table.
  struct Factor {
    Index start;
    Index depth;
    const i64* outer;
    const i64* inner;
    i64 words[fold_words];
  };

  RICCI_DEVICE const Factor& factor(int term, int side) const { return factors_[term % (2 * group)][side]; }

  /// Fetches the group that starts at a term, in place of the last but one.
  RICCI_DEVICE void fetch(const TaskTile<Problem>& tile, int first_term, int thread) {
    const int term = first_term + thread / 2;
    if (thread >= 2 * group || term >= tile.terms()) return;
    const View view = tile.factor(term, thread % 2);
    const i64* const outer = view.outer();
    const i64* const inner = view.inner();
    const auto count = static_cast<int>(view.batch() - outer);
    const Index start = view.start(tile.first_entry);
    const int depth = tile.depth(term);

    Factor& kept = factors_[term % (2 * group)][thread % 2];
    RICCI_UNROLL
    for (int word = 0; word < fold_words; ++word) {
      ptx::copy_async<sizeof(i64)>(kept.words + word, outer + word, word < count);
    }
    kept.start = start;
    kept.depth = depth;
    kept.outer = count <= fold_words ? kept.words : outer;
    kept.inner = kept.outer + (inner - outer);
  }

 private:
  Factor factors_[2 * group][2];
};

}  // namespace ricci
