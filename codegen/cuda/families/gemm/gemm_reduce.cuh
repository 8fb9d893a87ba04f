// The gemm family's sink for a reduction of a function of its product. It reduces each row of a tile, and stores that
// in the column tile's own copy of the output. Epilogue has identity and combine, and the staging tile's lines run
// along N.
#pragma once

#include "gemm_results.cuh"
#include "reduction_group.cuh"

namespace ricci {

template <class Problem>
struct ReducingSink : StagingReader<Problem> {
  using Epilogue = typename Problem::Epilogue;
  using StagingReader<Problem>::StagingReader;
  static constexpr int rounds = StagingReader<Problem>::rounds;

  using Totals = Vector<typename Epilogue::Value, rounds>;

  template <class Fill>
  RICCI_DEVICE void drain(Count columns, Fill fill) const {
    Totals totals = identities<Epilogue, rounds>();
    RICCI_ROLLED
    for (Count first = 0; first < columns; first += StagingTile<typename Problem::Tile>::columns) {
      fill(first);
      add_staging_tile(totals, first);
    }
    store_totals(totals);
  }

  RICCI_DEVICE void add_staging_tile(Totals& totals, Count first) const {
    RICCI_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const Values<Epilogue> terms = this->results(first, round);
      if (!this->has_column(first, round)) continue;
      RICCI_UNROLL
      for (const auto& term : terms.item) totals[round] = Epilogue::combine(totals[round], term);
    }
  }

  RICCI_DEVICE void store_totals(Totals& totals) const {
    combine_lanes<Epilogue, StagingTile<typename Problem::Tile>::line_lanes>(totals);
    RICCI_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (this->staging.column(round) != 0 || !this->has_row(round)) continue;
      store(typename Epilogue::Outputs{}, this->arguments_, this->entry(), this->point(0, round),
            Vector<typename Epilogue::Value, 1>{{totals[round]}},
            static_cast<i64>(this->work_.n_tile) * Problem::split_stride(this->arguments_));
    }
  }
};

}  // namespace ricci
