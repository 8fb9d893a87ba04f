// The grouped kernel for products with few rows. A thread has all the rows of a few columns at a time, and reads the
// right factor straight from memory. The depths of all the terms are taken as one list, a chunk of which is in shared
// memory with its part of the left factor. A problem also has the `points` of a thread, and a `step` of depths.
#pragma once

#include "block_table.cuh"
#include "reduction_group.cuh"

namespace ricci {

template <class Problem>
class ThinProduct {
  using Element = typename Problem::Element;
  static constexpr int chunk = 64;
  static constexpr int round = Problem::threads * Problem::points;

  struct alignas(16) Shared {
    Element weights[chunk][Problem::rows];
    Index starts[chunk];  ///< Of the right factor's first column.
    const i64* folds[chunk];
  };
  static_assert(sizeof(Shared) == Problem::shared_bytes && Problem::threads % chunk == 0);

  using Sums = Element[Problem::rows][Problem::points];

 public:
  RICCI_DEVICE explicit ThinProduct(const Arguments& arguments) : arguments_(arguments), tile_(arguments) {}

  RICCI_DEVICE void run() {
    const int depth = tile_.depth();
    RICCI_ROLLED
    for (int first = 0; first < tile_.columns; first += round) {
      Sums sums = {};
      RICCI_ROLLED
      for (int k = 0; k < depth; k += chunk) {
        if (first == 0 || depth > chunk) fetch_chunk(k);
        add_chunk(sums, first, depth - k < chunk ? depth - k : chunk);
      }
      store(sums, first);
    }
  }

 private:
  RICCI_DEVICE static Shared& shared() { return *reinterpret_cast<Shared*>(ptx::shared_memory()); }

  RICCI_DEVICE int column(int first, int point) const { return first + point * Problem::threads + thread_; }

  /// A column past the end stands for the last one.
  RICCI_DEVICE Index column_offset(const i64* fold, int first, int point) const {
    return unfold(
        fold, tile_.first_column + (column(first, point) < tile_.columns ? column(first, point) : tile_.columns - 1));
  }

  RICCI_DEVICE void fetch_chunk(int first_k) {
    if (first_k == 0) term_ = term_start_ = 0;
    ptx::sync_block();
    const int slot = thread_ % chunk;
    if (first_k + slot < tile_.depth()) {
      while (first_k + slot >= term_start_ + tile_.depth(term_)) term_start_ += tile_.depth(term_++);
      const int k = first_k + slot - term_start_;
      const View left = tile_.factor(term_, 0);
      const View right = tile_.factor(term_, 1);
      if (thread_ < chunk) {
        shared().starts[slot] = right.start(tile_.first_entry) + unfold(right.inner(), k);
        shared().folds[slot] = right.outer();
      }
      const Index start = left.start(tile_.first_entry) + unfold(left.inner(), k);
      constexpr int share = Problem::threads / chunk;
      Element weights[Problem::rows / share] = {};
      RICCI_UNROLL
      for (int i = 0; i < Problem::rows / share; ++i) {
        const int row = i * share + thread_ / chunk;
        if (row >= tile_.rows) break;
        weights[i] = element_at<Element>(arguments_.factors[0], start + unfold(left.outer(), tile_.first_row + row));
      }
      RICCI_UNROLL
      for (int i = 0; i < Problem::rows / share; ++i) shared().weights[slot][i * share + thread_ / chunk] = weights[i];
    }
    ptx::sync_block();
  }

  RICCI_DEVICE void add_chunk(Sums& sums, int first, int count) const {
    const i64* fold = nullptr;
    Index offsets[Problem::points] = {};
    RICCI_ROLLED
    for (int k = 0; k < count; k += Problem::step) {
      Element streamed[Problem::step][Problem::points] = {};
      RICCI_UNROLL
      for (int d = 0; d < Problem::step; ++d) {
        if (k + d >= count) break;
        if (shared().folds[k + d] != fold) {
          fold = shared().folds[k + d];
          RICCI_UNROLL
          for (int point = 0; point < Problem::points; ++point) offsets[point] = column_offset(fold, first, point);
        }
        RICCI_UNROLL
        for (int point = 0; point < Problem::points; ++point) {
          streamed[d][point] = element_at<Element>(arguments_.factors[1], shared().starts[k + d] + offsets[point]);
        }
      }
      RICCI_UNROLL
      for (int d = 0; d < Problem::step; ++d) {
        if (k + d >= count) break;
        add_depth(sums, shared().weights[k + d], streamed[d]);
      }
    }
  }

  RICCI_DEVICE void add_depth(Sums& sums, const Element* weights, const Element (&streamed)[Problem::points]) const {
    RICCI_UNROLL
    for (int row = 0; row < Problem::rows; ++row) {
      if (row % 2 == 0 && row >= tile_.rows) break;
      RICCI_UNROLL
      for (int point = 0; point < Problem::points; ++point) {
        sums[row][point] = multiply_add(weights[row], streamed[point], sums[row][point]);
      }
    }
  }

  RICCI_DEVICE void store(const Sums& sums, int first) const {
    const View result = tile_.result();
    Index offsets[Problem::points];
    RICCI_UNROLL
    for (int point = 0; point < Problem::points; ++point) offsets[point] = column_offset(result.inner(), first, point);
    RICCI_UNROLL
    for (int row = 0; row < Problem::rows; ++row) {
      if (row >= tile_.rows) break;
      const Index start = exchanged_start(row);
      RICCI_UNROLL
      for (int point = 0; point < Problem::points; ++point) {
        if (column(first, point) < tile_.columns) store_at(arguments_.result, start + offsets[point], sums[row][point]);
      }
    }
  }

  /// Each lane keeps the offset of one of the result's rows.
  RICCI_DEVICE Index exchanged_start(int row) const {
    return shuffled(row_start_, [&](u32 word) { return ptx::shuffle(word, row); });
  }

  const Arguments& arguments_;
  TaskTile<Problem> tile_;
  int thread_ = static_cast<int>(ptx::thread_index() % Problem::threads);
  Index row_start_ = tile_.result().start(tile_.first_entry) +
                     unfold(tile_.result().outer(), tile_.first_row + (thread_ % 32 < tile_.rows ? thread_ % 32 : 0));

  // The term that has this thread's depth of the last chunk.
  int term_ = 0;
  int term_start_ = 0;
};

template <class Problem>
RICCI_DEVICE void block_thin(const Arguments& arguments) {
  ThinProduct<Problem>(arguments).run();
}

}  // namespace ricci
