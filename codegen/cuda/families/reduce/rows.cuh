// The reduce family for sums that depend on each other, as in a softmax or a norm. A reduction group of threads owns a
// row. It makes a pass over it for each sum, and then one to store. A row that is short enough stays in registers
// meanwhile. Any other is read from alternate ends, so that each pass starts with what the caches still hold.
//
// A problem has what ReductionGroup asks for, and:
//   Rows, Row       the orders of the rows and of each one's points, one of them in vectors of `width`
//   rounds          the vectors of its row that a thread takes in each turn
//   Held            the operands that are read once for all passes, if there is one turn
//   Totals          the results of all sums
//   Passes          the bodies of the sums. Each has `total`, its place among the totals
//   Epilogue        the body that stores along the row, if there is one
//   Summary         the body that stores once for each row, if there is one
//   Columns, parts  if there are any, the bodies of sums down the columns, each with its Outputs. `parts` reduction
//                   groups then take the rows in turn, and each stores its own part of every column
// Bodies are handed the totals so far and then, but for Summary, an element of each held operand. Before those, a pass
// is handed the thread's part of its own sum. One that has Followers is not: it is a running peak, and gives its terms.
// So does each of those sums, which is handed the peak's term as the field `compared`, and has `repair`. A pass that
// has Squares gives its terms too. That is the sum of their squared deviations from its body Centre, and has Part.
#pragma once

#include "reduction_group.cuh"

namespace ricci {

/// What a thread holds of one operand.
template <class Problem, class Operand>
struct Holding {
  Vector<typename Operand::Element, Problem::width> vectors[Problem::rounds];
};

/// A thread's part of some columns.
template <class Problem, class Column>
struct ColumnPart {
  Values<Column> sums[Problem::rounds];

  RICCI_DEVICE ColumnPart() {
    RICCI_UNROLL
    for (auto& vector : sums) vector = identities<Column, Problem::width>();
  }
};

template <class Follower>
struct FollowerPart {
  Values<Follower> sums = identities<Follower, Follower::Items::size>();
};

template <class... Parts>
struct AllParts : Parts... {};

template <class Problem, class... Held>
class RowWorker : Holding<Problem, Held>... {
  using Row = typename Problem::Row;
  static constexpr int results = Problem::along_sum ? 1 : Problem::width;

 public:
  /// `first` is the row of the block's first reduction group.
  RICCI_DEVICE RowWorker(const Arguments& arguments, Count first)
      : arguments_(arguments), number_(first + group_.number()) {}

  template <class... Passes>
  RICCI_DEVICE void run(List<Passes...> /*passes*/) {
    if (turns() == 1) load(0);
    (sum<Passes>(), ...);
    if (number_ >= rows_.size) return;
    if constexpr (requires { typename Problem::Epilogue; }) epilogue<typename Problem::Epilogue>();
    if constexpr (requires { typename Problem::Summary; }) summarize<typename Problem::Summary>();
  }

  template <class Column>
  RICCI_DEVICE void add_to(ColumnPart<Problem, Column>& part) const {
    if (number_ >= rows_.size) return;
    RICCI_UNROLL
    for (int round = 0; round < Problem::rounds; ++round) part.sums[round] = values<Column>(0, round, part.sums[round]);
  }

  /// Stores the part that has the number of this row.
  template <class Column>
  RICCI_DEVICE void store_part(const ColumnPart<Problem, Column>& part) const {
    const i64 shift = static_cast<i64>(number_) * points_.size * Problem::width;
    RICCI_UNROLL
    for (int round = 0; round < Problem::rounds; ++round) {
      if (has(0, round)) store(typename Column::Outputs{}, arguments_, {}, place(0, round), part.sums[round], shift);
    }
  }

 private:
  RICCI_DEVICE static Count start(Count turn, int round) {
    return (turn * Problem::rounds + round) * Problem::group_size;
  }

  RICCI_DEVICE Count turns() const { return divide_up(points_.size, Problem::rounds * Problem::group_size); }

  RICCI_DEVICE bool has(Count turn, int round) const {
    const bool is_full = !Dynamic<Row> && points_.size % (Problem::rounds * Problem::group_size) == 0;
    return is_full || start(turn, round) + group_.member() < points_.size;
  }

  RICCI_DEVICE Point place(Count turn, int round) const {
    return nearest_in<Problem::group_size>(points_, start(turn, round), group_.member());
  }

  /// The turn that comes after so many in this pass.
  RICCI_DEVICE Count turn_after(Count count) const { return passes_ % 2 == 0 ? count : turns() - 1 - count; }

  RICCI_DEVICE void load([[maybe_unused]] Count turn) {
    RICCI_UNROLL
    for (int round = 0; round < Problem::rounds; ++round) {
      ((Holding<Problem, Held>::vectors[round] =
            read<Held, Problem::width>(element<Held>(arguments_, row_, place(turn, round)), step_of<Held>(arguments_))),
       ...);
    }
  }

  template <class Body, class... Parts>
  RICCI_DEVICE Values<Body> values(Count turn, int round, const Parts&... parts) const {
    return evaluate<Body>(arguments_, row_, place(turn, round), parts..., totals_,
                          Holding<Problem, Held>::vectors[round]...);
  }

  template <class Pass>
  RICCI_DEVICE Values<Pass> sum_turns(Count first, Count end) {
    auto parts = identities<Pass, Problem::width>();
    RICCI_ROLLED
    for (Count count = first; count < end; ++count) {
      const Count turn = turn_after(count);
      if (turns() > 1) load(turn);
      RICCI_UNROLL
      for (int round = 0; round < Problem::rounds; ++round) {
        const Values<Pass> next = values<Pass>(turn, round, parts);
        if (has(turn, round)) parts = next;
      }
    }
    return parts;
  }

  template <class Pass>
  RICCI_DEVICE void sum() {
    if constexpr (requires { typename Pass::Followers; }) {
      sum_online<Pass>(typename Pass::Followers{});
    } else if constexpr (requires { typename Pass::Squares; }) {
      sum_with_squares<Pass, typename Pass::Squares>();
    } else {
      combine<Pass>(sum_in_blocks<Pass, block_levels<Row>>(
          0, turns(), 1, [&](Count first, Count end) { return sum_turns<Pass>(first, end); }));
    }
    ++passes_;
  }

  template <class Pass>
  RICCI_DEVICE void combine(const Values<Pass>& parts) {
    // The last sum may still be reading the reduction group's shared memory.
    if (has_combined_ && ReductionGroup<Problem>::spans_warps) ptx::sync_block();
    has_combined_ = true;
    set_totals<Pass>(group_.template combine<Pass>(parts));
  }

  template <class Pass>
  RICCI_DEVICE void set_totals(const Vector<typename Pass::Value, results>& sums) {
    RICCI_UNROLL
    for (int i = 0; i < Problem::width; ++i) Pass::total(totals_[i]) = sums[i % results];
  }

  /// Each thread has its own peak until the end.
  template <class Peak, class... Followers>
  RICCI_DEVICE void sum_online(List<Followers...> /*followers*/) {
    auto peaks = identities<Peak, results>();
    AllParts<FollowerPart<Followers>...> parts;
    RICCI_ROLLED
    for (Count count = 0; count < turns(); ++count) {
      const Count turn = turn_after(count);
      load(turn);
      const auto before = peaks;
      Values<Peak> terms[Problem::rounds];
      // What lies past the end repeats a point of the row, which changes no peak.
      RICCI_UNROLL
      for (int i = 0; i < Problem::rounds * Problem::width; ++i) {
        const int round = i / Problem::width;
        if (i % Problem::width == 0) terms[round] = values<Peak>(turn, round);
        peaks[i % results] = Peak::combine(peaks[i % results], terms[round][i % Problem::width]);
      }
      set_totals<Peak>(peaks);
      (repair<Peak, Followers>(parts, before), ...);
      RICCI_UNROLL
      for (int round = 0; round < Problem::rounds; ++round) {
        RICCI_UNROLL
        for (int i = 0; i < Problem::width; ++i) Peak::compared(totals_[i]) = terms[round][i];
        (follow<Followers>(parts, turn, round), ...);
      }
    }
    Values<Peak> own;
    RICCI_UNROLL
    for (int i = 0; i < Problem::width; ++i) own[i] = peaks[i % results];
    combine<Peak>(own);
    (repair<Peak, Followers>(parts, peaks), ...);
    (combine<Followers>(static_cast<const FollowerPart<Followers>&>(parts).sums), ...);
  }

  template <class Peak, class Follower>
  RICCI_DEVICE void repair(FollowerPart<Follower>& part, const Vector<typename Peak::Value, results>& before) {
    RICCI_UNROLL
    for (int result = 0; result < results; ++result) {
      const auto factor = Follower::repair(before[result], Peak::total(totals_[result]));
      RICCI_UNROLL
      for (int i = result; i < Problem::width; i += results) part.sums[i] *= factor;
    }
  }

  template <class Follower>
  RICCI_DEVICE void follow(FollowerPart<Follower>& part, Count turn, int round) const {
    const Values<Follower> terms = values<Follower>(turn, round);
    if (has(turn, round)) accumulate<Follower>(part.sums, terms);
  }

  template <class Pass, class Squares>
  RICCI_DEVICE void sum_with_squares() {
    auto sums = identities<Pass, Problem::width>();
    typename Squares::Part spreads[results];
    RICCI_ROLLED
    for (Count count = 0; count < turns(); ++count) {
      const Count turn = turn_after(count);
      load(turn);
      RICCI_UNROLL
      for (int round = 0; round < Problem::rounds; ++round) {
        const Values<Pass> terms = values<Pass>(turn, round);
        RICCI_UNROLL
        for (int i = 0; i < Problem::width; ++i) {
          if (count == 0 && round == 0 && i < results) spreads[i].start_at(terms[i]);
          if (has(turn, round)) spreads[i % results].take(terms[i]);
        }
        if (has(turn, round)) accumulate<Pass>(sums, terms);
      }
      RICCI_UNROLL
      for (auto& spread : spreads) spread.centre();
    }
    combine<Pass>(sums);
    auto squares = identities<Squares, Problem::width>();
    RICCI_UNROLL
    for (int i = 0; i < results; ++i) squares[i] = spreads[i].squares_about(Squares::Centre::of(totals_[i]));
    combine<Squares>(squares);
  }

  template <class Epilogue>
  RICCI_DEVICE void epilogue() {
    RICCI_ROLLED
    for (Count count = 0; count < turns(); ++count) {
      const Count turn = turn_after(count);
      if (turns() > 1) load(turn);
      Values<Epilogue> vectors[Problem::rounds];
      RICCI_UNROLL
      for (int round = 0; round < Problem::rounds; ++round) vectors[round] = values<Epilogue>(turn, round);
      RICCI_UNROLL
      for (int round = 0; round < Problem::rounds; ++round) {
        if (has(turn, round)) store(typename Epilogue::Outputs{}, arguments_, row_, place(turn, round), vectors[round]);
      }
    }
  }

  template <class Summary>
  RICCI_DEVICE void summarize() const {
    if (group_.member() != 0) return;
    store(typename Summary::Outputs{}, arguments_, row_, {}, evaluate<Summary>(arguments_, row_, {}, totals_));
  }

  const Arguments& arguments_;
  typename Problem::Rows rows_ = walk_of<typename Problem::Rows>(arguments_);
  Row points_ = walk_of<Row>(arguments_);
  ReductionGroup<Problem> group_;
  Count number_;
  int passes_ = 0;  ///< So far.
  bool has_combined_ = false;
  Point row_ = nearest_in(rows_, number_);
  Vector<typename Problem::Totals, Problem::width> totals_ = {};
};

template <class Problem, class Worker, class... Columns>
RICCI_DEVICE void rows_and_columns(const Arguments& arguments, Count start, List<Columns...> /*columns*/) {
  AllParts<ColumnPart<Problem, Columns>...> parts;
  RICCI_ROLLED
  for (Count first = start; first < walk_of<typename Problem::Rows>(arguments).size; first += Problem::parts) {
    Worker worker(arguments, first);
    worker.run(typename Problem::Passes{});
    (worker.template add_to<Columns>(parts), ...);
    if constexpr (ReductionGroup<Problem>::spans_warps) ptx::sync_block();
  }
  (Worker(arguments, start).template store_part<Columns>(parts), ...);
}

template <class Problem, class... Held>
RICCI_DEVICE void rows(const Arguments& arguments, List<Held...> /*held*/) {
  using Worker = RowWorker<Problem, Held...>;
  const Count start = Count{ptx::block_index()} * ReductionGroup<Problem>::groups;
  if constexpr (requires { typename Problem::Columns; }) {
    rows_and_columns<Problem, Worker>(arguments, start, typename Problem::Columns{});
  } else {
    Worker(arguments, start).run(typename Problem::Passes{});
  }
}

template <class Problem>
RICCI_DEVICE void rows(const Arguments& arguments) {
  rows<Problem>(arguments, typename Problem::Held{});
}

}  // namespace ricci
