// What a thread of the relay family does between its products, and after them.
//
// A relay is products whose left factors, the *weights*, are functions of other products, the *scores*, as in
// attention. The scores never leave the registers. A warp owns some rows, and *sweeps* along the axes that the later
// products sum. Other reductions along those axes ride along. A sum may *follow* a running peak, and is repaired when
// that moves; any other that needs a result waits for a later sweep.
//
// Beside what relay_work.cuh asks for, a problem has:
//   Totals        a field for each reduction
//   Scores        a list of the first products, each with its `number`, `depth`, and tiles Left and Right
//   Weightings    a list of the others, each with its `number` and its right factor's tile Last. If it `is_scaled`,
//                 each row of its weights is scaled for f16, by the largest so far
//   Sweeps        a list of sweeps
//   Epilogue      the body that gives the results
//   run           how many neighbouring columns of the scores a lane has
// A sweep has:
//   Riders        a list of its other reductions, each with identity and combine
//   Weightings    the problem's, or none
//   Terms         the body that gives the terms of both, which each picks with `term`
//   Peak          if it has one, the body of its terms. Terms is handed each of them, as the field `compared`
//   FullTerms, FullPeak   the same where no mask needs a test
// Each reduction picks its field with `total`, and has `repair` if it follows the peak.
#pragma once

#include "reduction_group.cuh"
#include "relay_scale.cuh"
#include "relay_work.cuh"

namespace ricci {

template <class... Types>
RICCI_DEVICE constexpr int at_least_one(List<Types...> /*types*/) {
  return sizeof...(Types) > 0 ? sizeof...(Types) : 1;
}

template <class Sweep>
concept HasPeak = requires { typename Sweep::Peak; };

template <class Reduction>
concept Follows = requires { Reduction::repair(f32{}, f32{}); };

template <class Sweep>
constexpr bool multiplies = !is_same<typename Sweep::Weightings, List<>>;

/// A thread's two rows of a warp's 16, which take `Width` columns of the scores at a time. In each array of them, as
/// the tensor cores hold it, the thread has for each 8 columns a pair in one row and then a pair in the other.
template <class Problem, int Width>
class RelayRows {
  using Totals = typename Problem::Totals;
  using Swept = typename Problem::Swept;
  using Tile = RelayTile<Problem>;
  static constexpr int weightings = at_least_one(typename Problem::Weightings{});
  static constexpr int row_length = Width / 4;

 public:
  using Scores = f32[at_least_one(typename Problem::Scores{})][Width / 2];
  using Weights = f32[weightings][Width / 2];
  using Fragments = u32[weightings][Width / 16][4];

  f32 sums[weightings][Problem::tile_n / 2];

  /// `first` is the number of the warp's first row.
  RICCI_DEVICE void start(const Tile& tile, Count first) {
    entry_ = tile.entry();
    number_ = first + ptx::thread_index() % 32 / 4;
    for_each_row([&](Totals& totals) { totals = {}; });
    RICCI_UNROLL
    for (int i = 0; i < weightings * Problem::tile_n / 2; ++i) sums[i % weightings][i / weightings] = 0;
    for_each_scaled<Problem>([&](int number) { scales_[number][0] = scales_[number][1] = {}; });
  }

  template <class Sweep>
  RICCI_DEVICE void open() {
    const auto clear = [&]<class Reduction>(Reduction) {
      for_each_row([&](Totals& totals) { Reduction::total(totals) = Reduction::identity(); });
    };
    if constexpr (HasPeak<Sweep>) clear(typename Sweep::Peak{});
    for_each_type(typename Sweep::Riders{}, clear);
  }

  /// Asks for what the bodies read in a step: for all of it in the L1 cache, or else for what is not yet in the L2
  /// cache.
  template <class Sweep, bool Near>
  RICCI_DEVICE void prefetch_inputs(const Arguments& arguments, Step step) const {
    const Point point = nearest<Swept>(step.first + place() * (Problem::step_size / 4));
    RICCI_UNROLL
    for (int row = 0; row < 2; ++row) {
      if constexpr (HasPeak<Sweep>) prefetch_for<typename Sweep::Peak, Near>(arguments, row, point);
      prefetch_for<typename Sweep::Terms, Near>(arguments, row, point);
    }
  }

  /// Takes the scores from `column` of a step on into the totals, and gives their weights. Before those are multiplied,
  /// the sums need `repair`.
  template <class Sweep>
  RICCI_DEVICE void weigh(Weights& weights, const Arguments& arguments, const Scores& scores, Step step, Count column) {
    const Count first = step.first + column + Problem::run * place();
    if constexpr (Masked<Problem> || is_ragged<Problem>) {
      if (!step.is_full) {
        weigh_with<Sweep, false>(weights, arguments, scores, first);
        return;
      }
    }
    weigh_with<Sweep, true>(weights, arguments, scores, first);
  }

  /// Whether any row of the warp has a new peak, or a new scale.
  template <class Sweep>
  RICCI_DEVICE bool has_moved() {
    bool moved = false;
    if constexpr (HasPeak<Sweep>) {
      moved = before_[0] != Sweep::Peak::total(totals_[0]) || before_[1] != Sweep::Peak::total(totals_[1]);
    }
    for_each_scaled<Sweep>([&](int number) { moved = moved || is_rescaled(number); });
    return ptx::any_lane(moved);
  }

  template <class Sweep>
  RICCI_DEVICE void repair() {
    for_each_type(typename Sweep::Weightings{}, [&]<class Weighting>(Weighting) {
      constexpr int number = Weighting::number;
      if constexpr (Weighting::is_scaled) {
        if (ptx::any_lane(is_rescaled(number))) {
          scale_sums(number, scales_[number][0].repair, scales_[number][1].repair);
        }
      } else if constexpr (Follows<Weighting>) {
        scale_sums(number, repair_of<Sweep, Weighting>(0), repair_of<Sweep, Weighting>(1));
      }
    });
  }

  /// Two tiles of scores lie in the lanes just as a left fragment does, so the weights need not move.
  RICCI_DEVICE static void round(Fragments& fragments, const Weights& weights) {
    for_each_type(typename Problem::Weightings{}, [&]<class Weighting>(Weighting) {
      const f32* const own = weights[Weighting::number];
      RICCI_UNROLL
      for (int i = 0; i < Width / 4; ++i) {
        fragments[Weighting::number][i / 4][i % 4] =
            rounded_pair<typename Weighting::Last::Element>(own[2 * i], own[2 * i + 1]);
      }
    });
  }

  template <class Sweep>
  RICCI_DEVICE void close() {
    for_each_type(typename Sweep::Riders{}, [&]<class Rider>(Rider) {
      for_each_row([&](Totals& totals) { Rider::total(totals) = across_quad<Rider>(Rider::total(totals)); });
    });
    for_each_scaled<Sweep>(
        [&](int number) { scale_sums(number, scales_[number][0].unit(), scales_[number][1].unit()); });
  }

  RICCI_DEVICE void store_results(const Arguments& arguments, const Tile& tile) const {
    RICCI_UNROLL
    for (int i = 0; i < Problem::tile_n / 16; ++i) store_run(arguments, i % 2, i / 2 * 4, tile.first_column);
  }

 private:
  static constexpr int result_run = 8;

  RICCI_DEVICE static Count place() { return ptx::thread_index() % 4; }
  RICCI_DEVICE static constexpr int slot_of(int row, int i) { return i / 2 * 4 + 2 * row + i % 2; }
  RICCI_DEVICE Point point_of(int row) const { return entry_ + nearest<typename Problem::M>(number_ + 8 * row); }

  /// A loop over the totals may be unrolled too late for NVRTC to keep this object in registers.
  template <class Visit>
  RICCI_DEVICE void for_each_row(Visit visit) {
    visit(totals_[0]);
    visit(totals_[1]);
  }

  /// Calls `visit` with the number of each scaled weighting of a sweep, or of the problem.
  template <class Owner, class Visit>
  RICCI_DEVICE static void for_each_scaled(Visit visit) {
    for_each_type(typename Owner::Weightings{}, [&]<class Weighting>(Weighting) {
      if constexpr (Weighting::is_scaled) visit(Weighting::number);
    });
  }

  RICCI_DEVICE bool is_rescaled(int number) const {
    return scales_[number][0].repair != 1 || scales_[number][1].repair != 1;
  }

  RICCI_DEVICE void scale_sums(int number, f32 upper, f32 lower) {
    RICCI_UNROLL
    for (int i = 0; i < Problem::tile_n / 2; ++i) sums[number][i] *= i / 2 % 2 == 0 ? upper : lower;
  }

  template <class Sweep, class Weighting>
  RICCI_DEVICE void scale_weights(f32 (&weights)[Width / 2], int row) {
    f32 largest = 0;
    RICCI_UNROLL
    for (int i = 0; i < row_length; ++i) largest = ptx::max(largest, ptx::abs(weights[slot_of(row, i)]));
    f32 shrinking = 1;
    if constexpr (Follows<Weighting>) shrinking = repair_of<Sweep, Weighting>(row);
    const f32 factor = scales_[Weighting::number][row].move(across_quad<RowScale>(largest), shrinking);
    RICCI_UNROLL
    for (int i = 0; i < row_length; ++i) weights[slot_of(row, i)] *= factor;
  }

  template <class Reduction>
  RICCI_DEVICE static auto across_quad(typename Reduction::Value value) {
    Vector<typename Reduction::Value, 1> total = {{value}};
    combine_lanes<Reduction, 4>(total);
    return total[0];
  }

  template <class Body, bool Near>
  RICCI_DEVICE void prefetch_for(const Arguments& arguments, int row, const Point& point) const {
    if constexpr (Near) {
      prefetch<ptx::Cache::l1>(typename Body::Inputs{}, arguments, point_of(row), point);
    } else {
      prefetch(typename Body::Uncached{}, arguments, point_of(row), point);
    }
  }

  template <class Sweep, class Follower>
  RICCI_DEVICE f32 repair_of(int row) {
    return Follower::repair(before_[row], Sweep::Peak::total(totals_[row]));
  }

  /// Calls `take(i, value, inside)` for each of a row's columns, where `hand(i, totals)` adds to what a body is handed.
  template <class Body, bool IsFull, class Hand, class Take>
  RICCI_DEVICE void for_each_term(const Arguments& arguments, const Scores& scores, int row, Count first, Hand hand,
                                  Take take) {
    constexpr int width = Body::Items::size;
    RICCI_UNROLL
    for (int start = 0; start < row_length; start += width) {
      const Count number = first + start / Problem::run * 4 * Problem::run + start % Problem::run;
      const bool inside = IsFull || !is_ragged<Problem> || number < Swept::size;
      Vector<Totals, width> handed;
      RICCI_UNROLL
      for (int i = 0; i < width; ++i) {
        handed[i] = totals_[row];
        for_each_type(typename Problem::Scores{}, [&]<class Score>(Score) {
          Score::total(handed[i]) = scores[Score::number][slot_of(row, start + i)];
        });
        hand(start + i, handed[i]);
      }
      const Point point = Swept::at(inside ? number : Swept::size - width);
      const Values<Body> values = evaluate<Body>(arguments, point_of(row), point, handed);
      RICCI_UNROLL
      for (int i = 0; i < width; ++i) take(start + i, values[i], inside);
    }
  }

  template <class Peak, class Body, bool IsFull>
  RICCI_DEVICE void move_peak(f32 (&compared)[row_length], const Arguments& arguments, const Scores& scores, int row,
                              Count first) {
    f32 peak = before_[row] = Peak::total(totals_[row]);
    for_each_term<Body, IsFull>(
        arguments, scores, row, first, [](int, Totals&) {},
        [&](int i, f32 term, bool inside) {
          compared[i] = term;
          peak = Peak::combine(peak, inside ? term : Peak::identity());
        });
    Peak::total(totals_[row]) = peak;
  }

  template <class Sweep, bool IsFull>
  RICCI_DEVICE void weigh_with(Weights& weights, const Arguments& arguments, const Scores& scores, Count first) {
    [[maybe_unused]] f32 compared[2][row_length];
    if constexpr (HasPeak<Sweep>) {
      using Body = Either<IsFull, typename Sweep::FullPeak, typename Sweep::Peak>;
      RICCI_UNROLL
      for (int row = 0; row < 2; ++row) {
        move_peak<typename Sweep::Peak, Body, IsFull>(compared[row], arguments, scores, row, first);
      }
      for_each_row([&](Totals& totals) {
        Sweep::Peak::total(totals) = across_quad<typename Sweep::Peak>(Sweep::Peak::total(totals));
      });
    }
    RICCI_UNROLL
    for (int row = 0; row < 2; ++row) {
      for_each_type(typename Sweep::Riders{}, [&]<class Rider>(Rider) {
        if constexpr (Follows<Rider>) Rider::total(totals_[row]) *= repair_of<Sweep, Rider>(row);
      });
      const auto hand = [&](int i, Totals& totals) {
        if constexpr (HasPeak<Sweep>) Sweep::compared(totals) = compared[row][i];
      };
      const auto take = [&](int i, const auto& terms, bool inside) {
        for_each_type(typename Sweep::Riders{}, [&]<class Rider>(Rider) {
          auto& total = Rider::total(totals_[row]);
          total = Rider::combine(total, inside ? Rider::term(terms) : Rider::identity());
        });
        for_each_type(typename Sweep::Weightings{}, [&]<class Weighting>(Weighting) {
          weights[Weighting::number][slot_of(row, i)] = inside ? Weighting::term(terms) : 0;
        });
      };
      using Body = Either<IsFull, typename Sweep::FullTerms, typename Sweep::Terms>;
      for_each_term<Body, IsFull>(arguments, scores, row, first, hand, take);
      for_each_type(typename Sweep::Weightings{}, [&]<class Weighting>(Weighting) {
        if constexpr (Weighting::is_scaled) scale_weights<Sweep, Weighting>(weights[Weighting::number], row);
      });
    }
  }

  /// Of a row's sums in four tiles of 8 columns, the quad's lanes each take one whole tile.
  RICCI_DEVICE Vector<f32, result_run> gather_run(int weighting, int row, int first_tile) const {
    Vector<f32, result_run> run;
    RICCI_UNROLL
    for (int i = 0; i < result_run; ++i) run[i] = sums[weighting][slot_of(row, 2 * first_tile + i)];
    RICCI_UNROLL
    for (int mask = 1; mask < 4; mask *= 2) {
      const bool is_upper = (place() & mask) != 0;
      RICCI_UNROLL
      for (int i = 0; i < result_run; ++i) {
        if ((i & 2 * mask) != 0) continue;
        const f32 got = exchange(is_upper ? run[i] : run[i + 2 * mask], mask);
        run[i] = is_upper ? got : run[i];
        run[i + 2 * mask] = is_upper ? run[i + 2 * mask] : got;
      }
    }
    return run;
  }

  RICCI_DEVICE void store_run(const Arguments& arguments, int row, int first_tile, Count first_column) const {
    using Epilogue = typename Problem::Epilogue;
    using N = typename Problem::N;
    constexpr int width = Epilogue::Items::size;
    Vector<f32, result_run> runs[weightings];
    for_each_type(typename Problem::Weightings{}, [&]<class Weighting>(Weighting) {
      runs[Weighting::number] = gather_run(Weighting::number, row, first_tile);
    });
    if (!is_in<typename Problem::M, Tile::down * Problem::tile_m>(number_ + 8 * row)) return;
    RICCI_UNROLL
    for (int start = 0; start < result_run; start += width) {
      const Count column = first_column + result_run * (first_tile + place()) + start;
      if (!is_in<N, Tile::across * Problem::tile_n>(column)) continue;
      Vector<Totals, width> handed;
      RICCI_UNROLL
      for (int i = 0; i < width; ++i) {
        handed[i] = totals_[row];
        for_each_type(typename Problem::Weightings{}, [&]<class Weighting>(Weighting) {
          Weighting::total(handed[i]) = runs[Weighting::number][start + i];
        });
      }
      store(typename Epilogue::Outputs{}, arguments, point_of(row), N::at(column),
            evaluate<Epilogue>(arguments, point_of(row), N::at(column), handed));
    }
  }

  // An initialiser would keep these out of the registers.
  Point entry_;
  Count number_;  ///< Of the first row.
  Totals totals_[2];
  RowScale scales_[weightings][2];
  f32 before_[2];  ///< The peaks before the last scores.
};

}  // namespace ricci
