// Which tiles a block of the relay family takes, and which steps of each.
//
// A problem has:
//   Batch, M, Swept, N         the walks over its groups of axes
//   tile_m, tile_n, step_size  in points
//   splits                     the parts into which each sweep is cut; the slowest digit of Batch numbers them
//   pairs_tiles                whether a block takes a tile of rows together with its mirror image, which evens out the
//                              work under a triangular mask
//   Masks                      if it has any, the body that says of a step whether it may have terms that count, `v0`,
//                              and whether all of them surely do, `v1`
#pragma once

#include "body.cuh"

namespace ricci {

template <class Problem>
struct RelayTile {
  static constexpr Count down = divide_up(Problem::M::size, Problem::tile_m);
  static constexpr Count across = divide_up(Problem::N::size, Problem::tile_n);
  static constexpr Count steps = divide_up(Problem::Swept::size, Problem::step_size);

  Count batch;
  Count first_row;
  Count first_column;

  RICCI_DEVICE Point entry() const { return Problem::Batch::at(batch); }

  /// Calls `visit` with each of this block's tiles.
  template <class Visit>
  RICCI_DEVICE static void for_each(Visit visit) {
    constexpr Count bundles = Problem::pairs_tiles ? divide_up(down, 2) : down;
    RICCI_ROLLED
    for (Count item = ptx::block_index(); item < Problem::Batch::size * bundles * across; item += ptx::block_count()) {
      const Count low = item / across % bundles;
      Count row = Problem::pairs_tiles ? down - 1 - low : low;
      RICCI_ROLLED
      while (true) {
        visit(RelayTile{item / (bundles * across), row * Problem::tile_m, item % across * Problem::tile_n});
        if (row == low) break;
        row = low;
      }
    }
  }
};

template <class Problem>
concept Masked = requires { typename Problem::Masks; };

template <class Problem>
constexpr bool is_ragged = Problem::Swept::size % Problem::step_size != 0;

struct Step {
  Count first;   ///< The number of its first point.
  bool is_full;  ///< Whether all its terms count.
};

/// The steps of a tile's sweep that its masks do not rule out; at least one. The lanes of a warp test 32 at a time, so
/// they all take part.
template <class Problem>
class Steps {
  static constexpr Count steps = RelayTile<Problem>::steps;
  static constexpr Count share = divide_up(steps, Problem::splits);

 public:
  RICCI_DEVICE Steps(const Arguments& arguments, const RelayTile<Problem>& tile)
      : arguments_(arguments),
        origin_(tile.entry() + Problem::M::at(tile.first_row)),
        next_(Problem::splits == 1 ? 0 : tile.batch / (Problem::Batch::size / Problem::splits) * share),
        end_(smaller(next_ + share, steps)) {
    if constexpr (Masked<Problem>) {
      const Count first = next_;
      test();
      if (live_ != 0) return;
      next_ = first;
      end_ = first + 1;
      live_ = 1;
      full_ = 0;
    }
  }

  RICCI_DEVICE bool are_left() const { return Masked<Problem> ? live_ != 0 : next_ < end_; }

  RICCI_DEVICE Step take() {
    Count number = next_;
    bool is_full = true;
    if constexpr (Masked<Problem>) {
      const u32 bit = live_ & (0 - live_);
      number += ptx::count_bits(bit - 1);
      is_full = (full_ & bit) != 0;
      live_ -= bit;
      if (live_ == 0) {
        next_ += 32;
        test();
      }
    } else {
      ++next_;
    }
    return {number * Problem::step_size, is_full && (!is_ragged<Problem> || number + 1 < steps)};
  }

 private:
  /// Goes on to the first 32 steps of which one is live.
  RICCI_DEVICE void test() {
    RICCI_ROLLED
    for (; next_ < end_; next_ += 32) {
      const Count number = next_ + ptx::thread_index() % 32;
      const Point point = Problem::Swept::at(smaller(number, steps - 1) * Problem::step_size);
      const auto verdicts = evaluate<typename Problem::Masks>(arguments_, origin_, point)[0];
      live_ = ptx::ballot(number < end_ && is_true(verdicts.v0));
      full_ = ptx::ballot(is_true(verdicts.v1));
      if (live_ != 0) return;
    }
  }

  const Arguments& arguments_;
  Point origin_;
  Count next_;
  Count end_;
  u32 live_ = 0;  ///< A bit for each of the 32 steps from `next_` on.
  u32 full_ = 0;
};

}  // namespace ricci
