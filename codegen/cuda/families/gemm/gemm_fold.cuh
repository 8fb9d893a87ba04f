// The gemm family's sink for a reduction of a function of its product. It reduces each row of a tile, and stores that
// in the column tile's own copy of the output. Finish has identity and combine, and the slab's lines run across.
#pragma once

#include "gemm_results.cuh"
#include "team.cuh"

namespace ricci {

template <class Problem>
struct FoldingSink : SlabReader<Problem> {
  using Finish = typename Problem::Finish;
  using SlabReader<Problem>::SlabReader;
  static constexpr int rounds = SlabReader<Problem>::rounds;

  using Totals = Vector<typename Finish::Value, rounds>;

  template <class Fill>
  RICCI_DEVICE void drain(Count columns, Fill fill) const {
    Totals totals = identities<Finish, rounds>();
    RICCI_ROLLED
    for (Count first = 0; first < columns; first += Slab<typename Problem::Tile>::columns) {
      fill(first);
      add_slab(totals, first);
    }
    store_totals(totals);
  }

  RICCI_DEVICE void add_slab(Totals& totals, Count first) const {
    RICCI_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const Values<Finish> terms = this->results(first, round);
      if (!this->has_column(first, round)) continue;
      RICCI_UNROLL
      for (const auto& term : terms.item) totals[round] = Finish::combine(totals[round], term);
    }
  }

  RICCI_DEVICE void store_totals(Totals& totals) const {
    combine_lanes<Finish, Slab<typename Problem::Tile>::line_lanes>(totals);
    RICCI_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (this->slab.column(round) != 0 || !this->has_row(round)) continue;
      store(typename Finish::Outputs{}, this->arguments_, this->entry(), this->point(0, round),
            Vector<typename Finish::Value, 1>{{totals[round]}},
            static_cast<i64>(this->job_.column_tile) * Problem::split_stride);
    }
  }
};

}  // namespace ricci
