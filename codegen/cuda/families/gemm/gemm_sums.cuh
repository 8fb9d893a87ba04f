// The finished sums of a tile, which a thread takes from its registers a staging tile's columns at a time.
#pragma once

#include "body.cuh"
#include "gemm_pipeline.cuh"

namespace ricci {

/// An element of Left. If the problem has the body Guard, that gives the condition and the shift of a guarded load.
template <class Problem>
RICCI_DEVICE auto left_element(const Arguments& arguments, const Point& point) {
  using Left = typename Problem::Left;
  if constexpr (requires { typename Problem::Guard; }) {
    const auto guard = evaluate<typename Problem::Guard>(arguments, point, {})[0];
    return read_if(guard.v0, Left::data(arguments), Left::offset(locate(arguments, point)), guard.v1);
  } else {
    return *element<Left>(arguments, point, {});
  }
}

template <class Problem>
class TileSums {
  using Out = StagingTile<typename Problem::Tile>;
  using Sum = typename Problem::Sum;
  static_assert(Problem::tile_n % Out::columns == 0);

 public:
  using Pair = Vector<Sum, Out::pair_size>;

  RICCI_DEVICE TileSums(const Sums<Problem>& sums, const Arguments& arguments, const WorkTile<Problem>& work)
      : sums_(sums), arguments_(arguments), work_(work), groups_(arguments) {
    // Pieces err by more than the promise allows in a sum of very few terms, which a dynamic one may turn out to be.
    if constexpr (Problem::Engine::can_overflow) is_sound_ = all_finite(sums) && groups_.k.size >= 8;
  }

  /// How many of the tile's columns lie in the output.
  RICCI_DEVICE Count columns() const { return smaller(Problem::tile_n, groups_.n.size - work_.first_column()); }

  /// The thread's row in a half of its warp's, and the column of an item of a pair. `first` counts from the tile's.
  RICCI_DEVICE Count row(int half) const {
    return work_.first_row() + first_warp_row(thread_) + 8 * half + thread_ % 32 / 4;
  }
  RICCI_DEVICE Count column(Count first, int pair, int item) const { return quad_column(first, pair) + in_quad(item); }

  RICCI_DEVICE Point row_point(int half) const {
    return groups_.batch.at(work_.batch) + nearest_in(groups_.m, row(half));
  }
  RICCI_DEVICE Point column_point(Count first, int pair, int item) const {
    return nearest_in<4 * Out::pair_size>(groups_.n, quad_column(first, pair), in_quad(item));
  }

  /// Calls `take(pair, half, sums)` for each of the thread's pairs from the tile's column `first` on.
  template <class Take>
  RICCI_DEVICE void for_each_pair(Count first, Take take) const {
    if (is_sound_) {
      take_held(first, take);
    } else if constexpr (Problem::Engine::can_overflow) {
      RICCI_UNROLL
      for (int start = 0; start < Out::pairs; start += plain_pairs) take_plain(first, start, take);
    }
  }

 private:
  /// More at a time would not fit beside the sums of a wide tile.
  static constexpr int plain_pairs = Problem::tile_n > 128 && Out::pairs > 2 ? 2 : Out::pairs;

  RICCI_DEVICE Count quad_column(Count first, int pair) const {
    return work_.first_column() + first + 4 * Out::pair_size * pair;
  }
  RICCI_DEVICE Count in_quad(int item) const { return thread_ % 4 * Out::pair_size + item; }

  /// Registers have no addresses, so each staging tile's worth of them has its own code.
  template <class Take>
  RICCI_DEVICE void take_held(Count first, Take take) const {
    RICCI_UNROLL
    for (Count pass = 0; pass < Problem::tile_n / Out::columns; ++pass) {
      if (pass * Out::columns != first) continue;
      RICCI_UNROLL
      for (int i = 0; i < 2 * Out::pairs; ++i) {
        const auto* const reals = sums_ + 2 * (2 * Out::pairs * pass + i);
        if constexpr (is_complex<Sum>) {
          take(i / 2, i % 2, Pair{{{reals[0], reals[1]}}});
        } else if constexpr (has_sibling<Problem>) {
          // Unpinned, the results of all passes would be worked out ahead of the first, and crowd the registers.
          f32 own[4] = {reals[0], reals[Problem::tile_n / 2], reals[1], reals[Problem::tile_n / 2 + 1]};
          pin_all(own);
          take(i / 2, i % 2, Pair{{{own[0], own[1]}, {own[2], own[3]}}});
        } else {
          take(i / 2, i % 2, Pair{{reals[0], reals[1]}});
        }
      }
    }
  }

  /// For values that splitting cannot take, a warp works its sums out again, from the tensors Left and Right.
  template <class Take>
  RICCI_DEVICE void take_plain(Count first, int start, Take take) const {
    using Right = typename Problem::Right;
    const Count end = smaller(work_.end_step * Problem::tile_k, groups_.k.size);
    Pair sums[plain_pairs][2] = {};
    RICCI_ROLLED
    for (Count k = work_.first_step * Problem::tile_k; k < end; ++k) {
      const Point depth = groups_.k.at(k);
      const Sum left[2] = {Problem::Left::factor(left_element<Problem>(arguments_, row_point(0) + depth)),
                           Problem::Left::factor(left_element<Problem>(arguments_, row_point(1) + depth))};
      RICCI_UNROLL
      for (int i = 0; i < plain_pairs * Out::pair_size; ++i) {
        const int pair = i / Out::pair_size;
        const int item = i % Out::pair_size;
        const Sum right = Right::factor(*element<Right>(arguments_, groups_.batch.at(work_.batch) + depth,
                                                        column_point(first, start + pair, item)));
        RICCI_UNROLL
        for (int half = 0; half < 2; ++half) {
          sums[pair][half][item] = multiply_add(left[half], right, sums[pair][half][item]);
        }
      }
    }
    RICCI_UNROLL
    for (int i = 0; i < 2 * plain_pairs; ++i) take(start + i / 2, i % 2, sums[i / 2][i % 2]);
  }

  const Sums<Problem>& sums_;
  const Arguments& arguments_;
  const WorkTile<Problem>& work_;
  const Groups<Problem> groups_;
  const Count thread_ = late_thread_index();
  bool is_sound_ = true;
};

}  // namespace ricci
