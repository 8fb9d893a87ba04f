// The relay family: a product whose left factor is a function of another product, as in attention. The first product's
// sums, the *scores*, never leave the registers. A warp owns some rows, and sweeps along the axes that the second
// product sums. Other reductions along those axes ride along, and each that needs another's result waits for a later
// sweep.
//
// A problem has Left and Right, whose product is the scores, and Last, as in relay_lines.cuh. It also has:
//   Batch                        the walk over the axes that all three may vary on
//   threads, row_tiles, stages
//   Totals                       a field for the score, and one for each reduction; `score` picks the first
//   Sweeps                       a list of Sweep
//   Weight, Epilogue             the bodies that give the second product's left factor and the results
// Weight and each of the other reductions is a body of terms, whose `total` picks its field.
#pragma once

#include "mma.cuh"
#include "reduction_group.cuh"
#include "relay_lines.cuh"

namespace ricci {

template <bool Multiplies, class... Reductions>
struct Sweep {};

/// Calls `visit(i, point, inside)` for the vectors of a body in the run from `first` on, of an order of points whose
/// runs end before `Limit`.
template <class Body, class Order, Count Limit, class Visit>
RICCI_DEVICE void for_each_vector(Count first, Visit visit) {
  constexpr int width = Body::Items::size;
  RICCI_UNROLL
  for (int i = 0; i < run_length; i += width) {
    const bool inside = is_in<Order, Limit>(first + i);
    visit(i, Order::at(inside ? first + i : Order::size - width), inside);
  }
}

/// One thread's part in a block's work.
template <class Problem>
class Relay {
  using Left = typename Problem::Left;
  using Right = typename Problem::Right;
  using Last = typename Problem::Last;
  using M = typename Left::Lines;
  using Swept = typename Right::Lines;
  using N = typename Last::Places;
  using Totals = typename Problem::Totals;
  using Unit = HalfUnit<typename Left::Element, true>;

  static constexpr int row_tiles = Problem::row_tiles;
  static constexpr int rows = 2 * row_tiles;
  static constexpr Count down = divide_up(M::size, Left::lines);
  static constexpr Count across = divide_up(N::size, Last::length);
  static constexpr Count steps = divide_up(Swept::size, Right::lines);

  using Scores = f32[row_tiles][4][4];
  using LeftFragments = u32[row_tiles][Left::length / 16][4];

 public:
  RICCI_DEVICE explicit Relay(const Arguments& arguments) : arguments_(arguments) {
    // NVRTC would fill a member with an initialiser by a loop, and so keep it out of the registers.
    RICCI_UNROLL
    for (int row = 0; row < rows; ++row) totals_[row] = {};
    RICCI_UNROLL
    for (int i = 0; i < row_tiles * Last::length / 2; ++i) sums_[i / 4 % row_tiles][i / 4 / row_tiles][i % 4] = 0;
  }

  template <class... Sweeps>
  RICCI_DEVICE void run(List<Sweeps...> /*sweeps*/) {
    left().template fill<Problem::threads>(arguments_, entry_, first_row_, 0);
    ptx::copy_commit();
    (sweep(Sweeps{}), ...);
    RICCI_UNROLL
    for (int row = 0; row < rows; ++row) {
      RICCI_UNROLL
      for (int tile = 0; tile < Last::length / 8; tile += 4) epilogue(row, tile);
    }
  }

 private:
  RICCI_DEVICE static SharedLines<Left> left() { return {ptx::shared_memory()}; }
  RICCI_DEVICE static SharedLines<Last> last(Count step) { return {right(step).memory + SharedLines<Right>::bytes}; }

  RICCI_DEVICE static SharedLines<Right> right(Count step) {
    constexpr int stage_bytes = SharedLines<Right>::bytes + SharedLines<Last>::bytes;
    return {left().memory + SharedLines<Left>::bytes + step % Problem::stages * stage_bytes};
  }

  RICCI_DEVICE static Count warp_row() { return ptx::thread_index() / 32 * 16 * row_tiles; }
  RICCI_DEVICE static Count place() { return ptx::thread_index() % 4; }
  RICCI_DEVICE Count number_of(int row) const {
    return first_row_ + warp_row() + 8 * row + ptx::thread_index() % 32 / 4;
  }
  RICCI_DEVICE Point point_of(int row) const { return entry_ + nearest<M>(number_of(row)); }

  /// The lanes of a quad spread over the step's points.
  template <class Body>
  RICCI_DEVICE void prefetch_inputs(Count first) const {
    const Point point = nearest<Swept>(first + place() * (Right::lines / 4));
    RICCI_UNROLL
    for (int row = 0; row < rows; ++row) prefetch(typename Body::Uncached{}, arguments_, point_of(row), point);
  }

  template <bool Multiplies, class... Reductions>
  RICCI_DEVICE void start_load(Count step) const {
    if (step < steps) {
      const Count first = step * Right::lines;
      (prefetch_inputs<Reductions>(first), ...);
      if constexpr (Multiplies) prefetch_inputs<typename Problem::Weight>(first);
      right(step).template fill<Problem::threads>(arguments_, entry_, first, 0);
      if constexpr (Multiplies) last(step).template fill<Problem::threads>(arguments_, entry_, first, first_column_);
    }
    ptx::copy_commit();
  }

  template <bool Multiplies, class... Reductions>
  RICCI_DEVICE void sweep(Sweep<Multiplies, Reductions...> /*sweep*/) {
    constexpr int ahead = Problem::stages - 1;
    RICCI_ROLLED
    for (Count step = 0; step < ahead; ++step) start_load<Multiplies, Reductions...>(step);
    (start<Reductions>(), ...);
    ptx::copy_wait<ahead>();
    ptx::sync_block();
    LeftFragments fragments;
    RICCI_UNROLL
    for (int i = 0; i < row_tiles * Left::length / 16; ++i) {
      const int tile = i % row_tiles;
      left().template read_down<false>(fragments[tile][i / row_tiles], warp_row() + 16 * tile, i / row_tiles * 16);
    }

    RICCI_ROLLED
    for (Count step = 0; step < steps; ++step) {
      ptx::copy_wait<ahead - 1>();
      ptx::sync_block();
      start_load<Multiplies, Reductions...>(step + ahead);
      RICCI_ROLLED
      for (Count line = 0; line < Right::lines; line += turn_length) {
        Scores scores = {};
        add_scores(scores, fragments, right(step), line);
        [[maybe_unused]] const Count first = step * Right::lines + line + run_length * place();
        (reduce<Reductions>(scores, first), ...);
        if constexpr (Multiplies) add_weighted(scores, first, last(step), line);
      }
    }
    (close<Reductions>(), ...);
    ptx::sync_block();
  }

  RICCI_DEVICE static void add_scores(Scores& scores, const LeftFragments& fragments, SharedLines<Right> shared_tile,
                                      Count line) {
    RICCI_UNROLL
    for (int i = 0; i < Left::length / 8; ++i) {
      u32 words[4];
      shared_tile.read_across(words, line + i % 2 * 16, i / 2 * 16);
      RICCI_UNROLL
      for (int n = 0; n < 2 * row_tiles; ++n) {
        Unit::multiply(scores[n / 2][i % 2 * 2 + n % 2], fragments[n / 2][i / 2],
                       {words[n % 2 * 2], words[n % 2 * 2 + 1]}, 0);
      }
    }
  }

  /// A body's terms for a row's run from `first` on. Past the end of the sweep, they change nothing.
  template <class Body>
  RICCI_DEVICE auto terms_of(const Scores& scores, int row, Count first) const {
    constexpr int width = Body::Items::size;
    Vector<typename Body::Value, run_length> terms;
    for_each_vector<Body, Swept, steps * Right::lines>(first, [&](int start, const Point& point, bool inside) {
      Vector<Totals, width> handed;
      RICCI_UNROLL
      for (int i = 0; i < width; ++i) {
        handed[i] = totals_[row];
        Problem::score(handed[i]) = scores[row / 2][(start + i) / 2][row % 2 * 2 + (start + i) % 2];
      }
      const Values<Body> values = evaluate<Body>(arguments_, point_of(row), point, handed);
      RICCI_UNROLL
      for (int i = 0; i < width; ++i) terms[start + i] = inside ? values[i] : Body::identity();
    });
    return terms;
  }

  template <class Reduction>
  RICCI_DEVICE void start() {
    RICCI_UNROLL
    for (int row = 0; row < rows; ++row) Reduction::total(totals_[row]) = Reduction::identity();
  }

  template <class Reduction>
  RICCI_DEVICE void reduce(const Scores& scores, Count first) {
    RICCI_UNROLL
    for (int row = 0; row < rows; ++row) {
      const auto terms = terms_of<Reduction>(scores, row, first);
      auto& total = Reduction::total(totals_[row]);
      RICCI_UNROLL
      for (const auto& term : terms.item) total = Reduction::combine(total, term);
    }
  }

  template <class Reduction>
  RICCI_DEVICE void close() {
    RICCI_UNROLL
    for (int row = 0; row < rows; ++row) {
      Vector<typename Reduction::Value, 1> total = {{Reduction::total(totals_[row])}};
      combine_lanes<Reduction, 4>(total);
      Reduction::total(totals_[row]) = total[0];
    }
  }

  /// Two tiles of sums lie in the lanes just as a left fragment does, so the weights need not move.
  RICCI_DEVICE void add_weighted(const Scores& scores, Count first, SharedLines<Last> shared_tile, Count line) {
    u32 weights[row_tiles][2][4];
    RICCI_UNROLL
    for (int row = 0; row < rows; ++row) {
      const auto terms = terms_of<typename Problem::Weight>(scores, row, first);
      RICCI_UNROLL
      for (int i = 0; i < 4; ++i) {
        weights[row / 2][i / 2][i % 2 * 2 + row % 2] =
            rounded_pair<typename Last::Element>(terms[2 * i], terms[2 * i + 1]);
      }
    }
    RICCI_UNROLL
    for (int i = 0; i < Last::length / 8; ++i) {
      const int half = i / (Last::length / 16);
      const int tile = i % (Last::length / 16) * 2;
      u32 words[4];
      shared_tile.template read_down<true>(words, line + 16 * half, 8 * tile);
      RICCI_UNROLL
      for (int n = 0; n < 2 * row_tiles; ++n) {
        HalfUnit<typename Last::Element, true>::multiply(sums_[n / 2][tile + n % 2], weights[n / 2][half],
                                                         {words[n % 2 * 2], words[n % 2 * 2 + 1]}, 0);
      }
    }
  }

  /// Of a row's sums in four tiles, the quad's lanes each take one whole tile.
  RICCI_DEVICE Vector<f32, run_length> gather_run(int row, int first_tile) const {
    Vector<f32, run_length> run;
    RICCI_UNROLL
    for (int i = 0; i < run_length; ++i) run[i] = sums_[row / 2][first_tile + i / 2][row % 2 * 2 + i % 2];
    RICCI_UNROLL
    for (int mask = 1; mask < 4; mask *= 2) {
      const bool is_upper = (place() & mask) != 0;
      RICCI_UNROLL
      for (int i = 0; i < run_length; ++i) {
        if ((i & 2 * mask) != 0) continue;
        const f32 got = exchange(is_upper ? run[i] : run[i + 2 * mask], mask);
        run[i] = is_upper ? got : run[i];
        run[i + 2 * mask] = is_upper ? run[i + 2 * mask] : got;
      }
    }
    return run;
  }

  RICCI_DEVICE void epilogue(int row, int first_tile) const {
    using Epilogue = typename Problem::Epilogue;
    const Vector<f32, run_length> run = gather_run(row, first_tile);
    const Count first = first_column_ + 8 * (first_tile + place());
    for_each_vector<Epilogue, N, across * Last::length>(first, [&](int start, const Point& point, bool inside) {
      if (!inside || !is_in<M, down * Left::lines>(number_of(row))) return;
      Vector<Totals, Epilogue::Items::size> handed;
      RICCI_UNROLL
      for (int i = 0; i < static_cast<int>(Epilogue::Items::size); ++i) {
        handed[i] = totals_[row];
        Problem::Weight::total(handed[i]) = run[start + i];
      }
      store(typename Epilogue::Outputs{}, arguments_, point_of(row), point,
            evaluate<Epilogue>(arguments_, point_of(row), point, handed));
    });
  }

  const Arguments& arguments_;
  Point entry_ = Problem::Batch::at(ptx::block_index() / (down * across));
  Count first_row_ = ptx::block_index() / across % down * Left::lines;
  Count first_column_ = ptx::block_index() % across * Last::length;
  Totals totals_[rows];
  f32 sums_[row_tiles][Last::length / 8][4];
};

template <class Problem>
RICCI_DEVICE void relay(const Arguments& arguments) {
  Relay<Problem>(arguments).run(typename Problem::Sweeps{});
}

}  // namespace ricci
