// The box family's engine for the tensor cores, with any unit of mma.cuh.
//
// If the unit packs its words, each factor says by `has_pairs` whether an even depth and the next one share an aligned
// word of its shared tile. A problem whose sum is dynamic may say by `is_short` that split factors would err too much
// in it.
#pragma once

#include "box_engines.cuh"
#include "mma.cuh"

namespace ricci {

/// A turn multiplies one fragment of each line. Unless splitting makes turns long, they are unrolled, so that the loads
/// of each overlap the products of the last.
template <class Unit>
constexpr bool unrolls_turns = !Unit::is_scaled;

/// The rows of the left factor, or the columns of the right one, that a lane reads. The lanes of a quad read the same
/// lines, at four neighbouring words of depth.
template <class Unit, class Operand, class K, int Lines>
class FragmentReader {
  static constexpr Count packing = Unit::packing;
  static constexpr bool separable = K::has_period(4 * packing) && K::has_period(packing);

 public:
  template <class PointOf>
  RICCI_DEVICE FragmentReader(char* stage, Count place, PointOf point_of) : first_(packing * place) {
    const auto offsets =
        shared_offsets<Operand, Lines>([&](int i) { return point_of(i) + K::at(separable ? first_ : 0); });
    // Unpinned, every load of every unrolled turn would have its own address, in a register or worked out anew.
    RICCI_UNROLL
    for (int i = 0; i < Lines; ++i) {
      lines_[i] = unrolls_turns<Unit> ? ptx::pinned(stage + offsets[i]) : stage + offsets[i];
    }
  }

  /// This lane's words of each line, at one depth. Their places are worked out once for all the lines.
  class Words {
   public:
    RICCI_DEVICE Words(const FragmentReader& reader, Count k) : reader_(reader) {
      RICCI_UNROLL
      for (Count i = 0; i < packing; ++i) {
        offsets_[i] = Operand::shared(K::at(separable ? k + i : k + i + reader.first_));
        is_past_end_[i] = K::size % (8 * packing) != 0 && k + i + reader.first_ >= K::size;
        if constexpr (!separable) ptx::pin(offsets_[i]);
      }
    }

    /// Zeros past the end.
    RICCI_DEVICE typename Unit::Word operator[](int line) const {
      const auto* const first = shared_tile<Operand>(reader_.lines_[line]);
      if constexpr (packing == 1) {
        if (is_past_end_[0]) return {};
        return Unit::word(Operand::factor(first[static_cast<Index>(offsets_[0])]));
      } else if constexpr (Operand::has_pairs) {
        return is_past_end_[0] ? 0 : *reinterpret_cast<const u32*>(first + static_cast<Index>(offsets_[0]));
      } else {
        const auto bits = [&](int i) -> u32 {
          return is_past_end_[i] ? 0 : first[static_cast<Index>(offsets_[i])].bits;
        };
        return pack_pair(bits(0), bits(1));
      }
    }

   private:
    const FragmentReader& reader_;
    unsigned offsets_[packing];
    bool is_past_end_[packing];
  };

  /// Those in the first or second half of the fragment at depth `k`.
  RICCI_DEVICE Words words(Count k, int half) const { return {*this, k + 4 * packing * half}; }

 private:
  Count first_;
  char* lines_[Lines];
};

/// How mma.sync deals out sums. Warps form a grid, and each takes a block of 16x8 tiles.
template <class Problem, int RowWarps, int ColumnWarps, int RowTiles, int ColumnTiles>
struct WarpGrid {
  static constexpr int rows = 2 * RowTiles;
  static constexpr int columns = 2 * ColumnTiles;
  static constexpr Count all_rows = 16 * RowWarps * RowTiles;
  static constexpr Count all_columns = 8 * ColumnWarps * ColumnTiles;
  static constexpr Count row_members = 8 * RowWarps;
  static constexpr Count column_members = 4 * ColumnWarps;

  Count thread;

  RICCI_DEVICE Count quad() const { return thread % 32 / 4; }
  RICCI_DEVICE Count place() const { return thread % 4; }
  RICCI_DEVICE Count first_row() const { return thread / 32 / ColumnWarps % RowWarps * (16 * RowTiles); }
  RICCI_DEVICE Count first_column() const { return thread / 32 % ColumnWarps * (8 * ColumnTiles); }

  RICCI_DEVICE Count batch() const { return thread / 32 / (RowWarps * ColumnWarps); }
  RICCI_DEVICE Count row(int i) const { return first_row() + 8 * i + quad(); }
  RICCI_DEVICE Count column(int j) const { return first_column() + 8 * (j / 2) + 2 * place() + j % 2; }
  RICCI_DEVICE Count row_member() const { return thread / 32 / ColumnWarps % RowWarps * 8 + quad(); }
  RICCI_DEVICE Count column_member() const { return thread / 32 % ColumnWarps * 4 + place(); }

  RICCI_DEVICE Point row_point(int i) const { return nearest<typename Problem::M, 8>(first_row() + 8 * i, quad()); }
  RICCI_DEVICE Point column_point(int j) const { return nearest<typename Problem::N, 2>(column(j - j % 2), j % 2); }

  /// The column of the right factor that this lane's quad reads for a tile.
  RICCI_DEVICE Point quad_column_point(int tile) const {
    return nearest<typename Problem::N, 8>(first_column() + 8 * tile, quad());
  }
};

template <class Problem, int RowWarps, int ColumnWarps, int RowTiles, int ColumnTiles>
struct TensorEngine : WarpGrid<Problem, RowWarps, ColumnWarps, RowTiles, ColumnTiles> {
  using Unit = typename Problem::Unit;
  using Sum = typename Unit::Sum;
  using K = typename Problem::K;
  using Tiles = Sum[RowTiles][ColumnTiles][4];
  static constexpr int rows = 2 * RowTiles;
  static constexpr int columns = 2 * ColumnTiles;

  RICCI_DEVICE void multiply(Sum (&sums)[rows][columns], const Step& step) const {
    Tiles tiles = {};
    if constexpr (Unit::sums_in_place) for_each_sum(sums, tiles, [](Sum sum, Sum& in_tile) { in_tile = sum; });
    multiply_fragments(tiles, step);
    if constexpr (Unit::sums_in_place) {
      for_each_sum(sums, tiles, [](Sum& sum, Sum in_tile) { sum = in_tile; });
    } else if constexpr (!Unit::is_scaled) {
      for_each_sum(sums, tiles, [](Sum& sum, Sum in_tile) { sum += in_tile; });
    } else if (!is_short(step) && all_finite(reinterpret_cast<f32(&)[sizeof tiles / sizeof(f32)]>(tiles))) {
      for_each_sum(sums, tiles, [](Sum& total, Sum in_tile) { total = add_unscaled(total, in_tile); });
    } else {
      multiply_plainly<Problem, 1>(TensorEngine{late_thread_index()}, sums, step);
    }
  }

  RICCI_DEVICE static bool is_short(const Step& step) {
    if constexpr (requires { Problem::is_short(step.arguments); }) {
      return Problem::is_short(step.arguments);
    } else {
      return false;
    }
  }

  template <class Visit>
  RICCI_DEVICE static void for_each_sum(Sum (&sums)[rows][columns], Tiles& tiles, Visit visit) {
    RICCI_UNROLL
    for (int i = 0; i < rows; ++i) {
      RICCI_UNROLL
      for (int j = 0; j < columns; ++j) visit(sums[i][j], tiles[i / 2][j / 2][i % 2 * 2 + j % 2]);
    }
  }

  RICCI_DEVICE void multiply_fragments(Tiles& tiles, const Step& step) const {
    const Point entry = nearest<typename Problem::Batch>(this->batch());
    const FragmentReader<Unit, typename Problem::Left, K, rows> left(step.stage, this->place(),
                                                                     [&](int i) { return entry + this->row_point(i); });
    const FragmentReader<Unit, typename Problem::Right, K, ColumnTiles> right(
        step.stage, this->place(), [&](int j) { return entry + this->quad_column_point(j); });

    RICCI_UNROLL_BY(unrolls_turns<Unit> ? 16 : 1)
    for (Count k = 0; k < K::size; k += 8 * Unit::packing) {
      const decltype(left.words(0, 0)) left_halves[2] = {left.words(k, 0), left.words(k, 1)};
      const decltype(right.words(0, 0)) right_halves[2] = {right.words(k, 0), right.words(k, 1)};
      typename Unit::Word b[ColumnTiles][2];
      RICCI_UNROLL
      for (int n = 0; n < 2 * ColumnTiles; ++n) b[n / 2][n % 2] = right_halves[n % 2][n / 2];
      RICCI_UNROLL
      for (int i = 0; i < RowTiles; ++i) {
        typename Unit::Word a[4];
        RICCI_UNROLL
        for (int n = 0; n < 4; ++n) a[n] = left_halves[n / 2][2 * i + n % 2];
        RICCI_UNROLL
        for (int n = 0; n < ColumnTiles * Unit::passes; ++n) {
          Unit::multiply(tiles[i][n / Unit::passes], a, b[n / Unit::passes], n % Unit::passes);
        }
      }
    }
  }
};

}  // namespace ricci
