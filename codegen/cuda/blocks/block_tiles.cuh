// The grouped kernel for matrix products, on the tensor cores.
//
// A step multiplies a *line* of 128 bytes for each row and each column of the tile. The strides of the factors change
// from term to term, so each step has a list of the offsets of its lines and of its depths, and each element is copied
// by itself. A problem also has a `Unit` of mma.cuh, `stages`, `column_warps`, and `least_split_depth`.
#pragma once

#include "block_terms.cuh"
#include "mma.cuh"

namespace ricci {

template <class Problem>
class TileProduct {
  using Element = typename Problem::Element;
  using Unit = typename Problem::Unit;
  using Terms = TermWindow<Problem>;

  static constexpr int depth = 128 / sizeof(Element);
  static constexpr int lines = Problem::rows + Problem::columns;
  static constexpr int row_warps = Problem::threads / 32 / Problem::column_warps;
  static constexpr int row_tiles = Problem::rows / 16 / row_warps;
  static constexpr int column_tiles = Problem::columns / 8 / Problem::column_warps;
  static_assert(lines <= Problem::threads && 2 * depth <= Problem::threads);
  static_assert(Problem::stages < Terms::group, "a group of terms must arrive while the one before it is listed");

  /// The offset of a line or a depth that is past the end. Its sum with any other and an address is still negative.
  static constexpr Index outside = -(Index{1} << 61);
  static constexpr int bytes = sizeof(Element);

  /// In bytes.
  struct Offsets {
    Index of_lines[lines];
    Index of_depths[2][depth];
  };

  struct Shared {
    Whole<Element> stages[Problem::stages][lines * depth];
    Offsets offsets[Problem::stages + 1];
    Terms terms;
  };
  static_assert(sizeof(Shared) == Problem::shared_bytes);

  using Sums = Element[row_tiles][column_tiles][4];

 public:
  RICCI_DEVICE explicit TileProduct(const Arguments& arguments) : arguments_(arguments), tile_(arguments) {}

  RICCI_DEVICE void run() {
    shared().terms.fetch(tile_, 0, thread_);
    ptx::copy_commit();
    ptx::copy_wait<0>();
    ptx::sync_block();
    RICCI_ROLLED
    for (int step = 0; step < Problem::stages; ++step) list_offsets(step);
    ptx::sync_block();
    RICCI_ROLLED
    for (int step = 0; step < Problem::stages - 1; ++step) load(step);

    Sums sums = {};
    RICCI_ROLLED
    for (int step = 0; step < steps_; ++step) {
      ptx::copy_wait<Problem::stages - 2>();
      ptx::sync_block();
      // Of two warps that share a tensor core, one multiplies while the other loads.
      const bool loads_first = thread_ < 128;
      if (loads_first) look_ahead(step);
      multiply(sums, step);
      if (!loads_first) look_ahead(step);
    }
    store(sums);
  }

 private:
  RICCI_DEVICE static Shared& shared() { return *reinterpret_cast<Shared*>(ptx::shared_memory()); }
  RICCI_DEVICE static Offsets& offsets_of(int step) {
    return shared().offsets[static_cast<u32>(step) % (Problem::stages + 1)];
  }

  /// Its swizzle keeps lanes on different banks, whether they run along a line, across lines, or over a fragment.
  RICCI_DEVICE static u32 place(u32 line, u32 k) {
    constexpr u32 quads = depth / 4;
    return (line * depth + (k ^ (line % quads * 4 + line / quads % 4))) * bytes;
  }

  /// The element whose line and depth have the bits of both places, which must share none. `place` is linear in those
  /// bits, so most of a constant `step` becomes a part of the instruction.
  RICCI_DEVICE static Whole<Element>& at(Whole<Element>* stage, u32 own, u32 step) {
    constexpr u32 line_bytes = depth * bytes;
    char* const swizzled = reinterpret_cast<char*>(stage) + (own ^ step % line_bytes);
    return *reinterpret_cast<Whole<Element>*>(swizzled + step / line_bytes * line_bytes);
  }

  RICCI_DEVICE static Whole<Element>* stage_of(int step, int side) {
    return shared().stages[static_cast<u32>(step) % Problem::stages] + side * Problem::rows * depth;
  }

  /// The address is `outside` the tensor if it is negative.
  RICCI_DEVICE static Index address_in(const char* data, Index offset) {
    return reinterpret_cast<Index>(data) + offset;
  }

  // NOLINTNEXTLINE(performance-no-int-to-ptr): one sum gives both the address and whether it is inside.
  RICCI_DEVICE static Whole<Element>* pointer_to(Index address) { return reinterpret_cast<Whole<Element>*>(address); }

  /// The offset of this thread's line. A lane's two columns of a fragment are four apart, so that a quad stores a run.
  RICCI_DEVICE Index line_offset(const i64* fold, Index start) const {
    const bool is_row = thread_ < Problem::rows;
    const int column = thread_ - Problem::rows;
    const int position = is_row ? thread_ : column / 8 * 8 + column % 8 / 2 + column % 2 * 4;
    if (position >= (is_row ? tile_.rows : tile_.columns)) return outside;
    return (start + unfold(fold, (is_row ? tile_.first_row : tile_.first_column) + position)) * bytes;
  }

  /// The steps come in order.
  RICCI_DEVICE void list_offsets(int step) {
    if (step >= steps_) return;
    const int from_end = Problem::threads - 1 - thread_;
    if (k_ >= term_depth_) {
      k_ = 0;
      if (++term_ % Terms::group == 0) shared().terms.fetch(tile_, term_ + Terms::group, thread_);
      const auto& own = shared().terms.factor(term_, thread_ < Problem::rows ? 0 : 1);
      term_depth_ = static_cast<int>(own.depth);
      line_ = line_offset(own.outer, own.start);
      depth_fold_ = shared().terms.factor(term_, from_end / depth % 2).inner;
    }
    Offsets& offsets = offsets_of(step);
    if (thread_ < lines) offsets.of_lines[thread_] = line_;
    if (from_end < 2 * depth) {
      const int k = k_ + from_end % depth;
      offsets.of_depths[from_end / depth][from_end % depth] =
          k < term_depth_ ? unfold(depth_fold_, k) * bytes : outside;
    }
    k_ += depth;
  }

  template <int Side, bool AlongSum>
  RICCI_DEVICE void load_factor(int step) const {
    constexpr int count = Side == 0 ? Problem::rows : Problem::columns;
    constexpr int first = Side == 0 ? 0 : Problem::rows;
    constexpr int run = AlongSum ? depth : count;
    const Offsets& offsets = offsets_of(step);
    constexpr int stride = Problem::threads / run;
    const int fast = thread_ % run;
    const int slow = thread_ / run;
    const Index own =
        address_in(arguments_.factors[Side], AlongSum ? offsets.of_depths[Side][fast] : offsets.of_lines[first + fast]);
    const Index* const listed = (AlongSum ? offsets.of_lines + first : offsets.of_depths[Side]) + slow;
    Index others[count * depth / Problem::threads];
    RICCI_UNROLL
    for (int i = 0; i < count * depth / Problem::threads; ++i) others[i] = listed[i * stride];
    const u32 own_place = AlongSum ? place(slow, fast) : place(fast, slow);
    RICCI_UNROLL
    for (int i = 0; i < count * depth / Problem::threads; ++i) {
      const Index address = own + others[i];
      ptx::copy_async<bytes>(
          &at(stage_of(step, Side), own_place, AlongSum ? place(i * stride, 0) : place(0, i * stride)),
          pointer_to(address), address >= 0);
    }
  }

  template <int Side>
  RICCI_DEVICE void load_factor(int step) const {
    if (arguments_.runs_along_sum[Side] != 0) {
      load_factor<Side, true>(step);
    } else {
      load_factor<Side, false>(step);
    }
  }

  RICCI_DEVICE void load(int step) const {
    if (step < steps_) {
      load_factor<0>(step);
      load_factor<1>(step);
    }
    ptx::copy_commit();
  }

  RICCI_DEVICE void look_ahead(int step) {
    load(step + Problem::stages - 1);
    list_offsets(step + Problem::stages);
  }

  // Warps take fragments in turn, so that they share a part of a tile evenly.
  RICCI_DEVICE int first_row(int i) const { return 16 * (i * row_warps + thread_ / 32 / Problem::column_warps); }
  RICCI_DEVICE int first_column(int j) const {
    return 8 * (j * Problem::column_warps + thread_ / 32 % Problem::column_warps);
  }
  RICCI_DEVICE int quad() const { return thread_ % 32 / 4; }

  /// Calls `visit` with each of a lane's sums, and with its two lines.
  template <class Visit>
  RICCI_DEVICE void for_each_sum(Visit visit) const {
    RICCI_UNROLL
    for (int i = 0; i < row_tiles; ++i) {
      RICCI_UNROLL
      for (int n = 0; n < 4 * column_tiles; ++n) {
        visit(i, n / 4, n % 4, first_row(i) + n % 4 / 2 * 8 + quad(),
              Problem::rows + first_column(n / 4) + thread_ % 4 * 2 + n % 2);
      }
    }
  }

  template <bool IsWhole, class Word>
  RICCI_DEVICE void multiply_row(Element (&sums)[column_tiles][4], const Word (&a)[4],
                                 const Word (&b)[column_tiles][2]) const {
    RICCI_UNROLL
    for (int j = 0; j < column_tiles; ++j) {
      if (!IsWhole && first_column(j) >= tile_.columns) break;
      RICCI_UNROLL
      for (int pass = 0; pass < Unit::passes; ++pass) Unit::multiply(sums[j], a, b[j], pass);
    }
  }

  template <bool IsWhole>
  RICCI_DEVICE void multiply_fragments(Sums& sums, int step) const {
    const u32 own[] = {place(first_row(0) + quad(), thread_ % 4), place(first_column(0) + quad(), thread_ % 4)};
    const auto word = [&](int side, int line, int k) {
      const Whole<Element> whole = at(stage_of(step, side), own[side], place(line, k));
      return Unit::word(whole.value);
    };
    RICCI_UNROLL_BY(IsWhole && !Unit::is_scaled ? depth / 8 : 1)
    for (int k = 0; k < depth; k += 8) {
      if (!IsWhole && offsets_of(step).of_depths[0][k] == outside) break;
      typename Unit::Word b[column_tiles][2];
      RICCI_UNROLL
      for (int n = 0; n < 2 * column_tiles; ++n) {
        b[n / 2][n % 2] = word(1, n / 2 * 8 * Problem::column_warps, k + n % 2 * 4);
      }
      RICCI_UNROLL
      for (int i = 0; i < row_tiles; ++i) {
        if (!IsWhole && first_row(i) >= tile_.rows) break;
        typename Unit::Word a[4];
        RICCI_UNROLL
        for (int n = 0; n < 4; ++n) a[n] = word(0, i * 16 * row_warps + n % 2 * 8, k + n / 2 * 4);
        multiply_row<IsWhole>(sums[i], a, b);
      }
    }
  }

  RICCI_DEVICE void multiply(Sums& sums, int step) const {
    if constexpr (Unit::is_scaled) {
      Sums scaled = {};
      const bool splits = tile_.depth() >= Problem::least_split_depth;
      if (splits) multiply_fragments<false>(scaled, step);
      if (splits && all_finite(reinterpret_cast<f32(&)[sizeof scaled / sizeof(f32)]>(scaled))) {
        for_each_sum(
            [&](int i, int j, int n, int, int) { sums[i][j][n] = add_unscaled(sums[i][j][n], scaled[i][j][n]); });
      } else {
        multiply_plainly(sums, step);
      }
    } else if (first_row(row_tiles - 1) < tile_.rows && first_column(column_tiles - 1) < tile_.columns &&
               offsets_of(step).of_depths[0][depth - 8] != outside) {
      multiply_fragments<true>(sums, step);
    } else {
      multiply_fragments<false>(sums, step);
    }
  }

  RICCI_DEVICE void multiply_plainly(Sums& sums, int step) const {
    const auto element = [&](int side, int line, int k) { return at(stage_of(step, side), place(line, k), 0).value; };
    RICCI_ROLLED
    for (int k = 0; k < depth && offsets_of(step).of_depths[0][k] != outside; ++k) {
      for_each_sum([&](int i, int j, int n, int row, int column) {
        sums[i][j][n] = multiply_add(element(0, row, k), element(1, column - Problem::rows, k), sums[i][j][n]);
      });
    }
  }

  RICCI_DEVICE void store(const Sums& sums) const {
    Index* const offsets = offsets_of(steps_).of_lines;
    const View result = tile_.result();
    if (thread_ < Problem::rows) {
      offsets[thread_] = line_offset(result.outer(), result.start(tile_.first_entry));
    } else if (thread_ < lines) {
      offsets[thread_] = line_offset(result.inner(), 0);
    }
    ptx::sync_block();
    for_each_sum([&](int i, int j, int n, int row, int column) {
      const Index address = address_in(arguments_.result, offsets[row]) + offsets[column];
      if (address >= 0) *pointer_to(address) = {sums[i][j][n]};
    });
  }

  const Arguments& arguments_;
  TaskTile<Problem> tile_;
  int thread_ = static_cast<int>(ptx::thread_index() % Problem::threads);
  int steps_ = tile_.steps();

  // Of the next step whose offsets are to be listed.
  int term_ = -1;
  int term_depth_ = 0;
  int k_ = 0;
  Index line_ = 0;
  const i64* depth_fold_ = nullptr;
};

template <class Problem>
RICCI_DEVICE void block_tiles(const Arguments& arguments) {
  TileProduct<Problem>(arguments).run();
}

}  // namespace ricci
