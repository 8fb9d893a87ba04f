// The gemm family's sink for a reduction of a function of its product. Each thread reduces its own sums along the rows
// of a tile, and a quad's totals go to the column tile's own copy of the output. Epilogue has identity and combine,
// and Tile the `unrolling` of the loop over a staging tile's columns.
#pragma once

#include "gemm_sums.cuh"
#include "reduction_group.cuh"

namespace ricci {

template <class Problem>
class ReducingSink {
  using Epilogue = typename Problem::Epilogue;
  using Out = StagingTile<typename Problem::Tile>;
  using Totals = Vector<typename Epilogue::Value, 2>;

 public:
  RICCI_DEVICE ReducingSink(const Arguments& arguments, const WorkTile<Problem>& work, char* /*memory*/)
      : arguments_(arguments), work_(work), groups_(arguments) {}

  RICCI_DEVICE void drain(const TileSums<Problem>& sums) const {
    Totals totals = identities<Epilogue, 2>();
    RICCI_UNROLL_BY(Problem::Tile::unrolling)
    for (Count first = 0; first < Problem::tile_n; first += Out::columns) {
      if (first < sums.columns()) add_columns(totals, sums, first);
    }
    combine_lanes<Epilogue, 4>(totals);
    RICCI_UNROLL
    for (int half = 0; half < 2; ++half) {
      if (ptx::thread_index() % 4 != 0 || !has_row(sums, half)) continue;
      store(typename Epilogue::Outputs{}, arguments_, sums.row_point(half), {},
            Vector<typename Epilogue::Value, 1>{{totals[half]}},
            static_cast<i64>(work_.n_tile) * Problem::split_stride(arguments_));
    }
  }

 private:
  RICCI_DEVICE bool has_row(const TileSums<Problem>& sums, int half) const {
    return is_in_tiled<Groups<Problem>::cluster_rows>(groups_.m, sums.row(half));
  }

  /// The sums first move to the same registers for any columns, so that those can share their copies of the body.
  RICCI_DEVICE void add_columns(Totals& totals, const TileSums<Problem>& sums, Count first) const {
    typename TileSums<Problem>::Pair pairs[Out::pairs][2] = {};
    sums.for_each_pair(first, [&](int pair, int half, const auto& held) { pairs[pair][half] = held; });
    RICCI_UNROLL
    for (int i = 0; i < 2 * Out::pairs * Out::pair_size; ++i) {
      const int half = i % 2;
      const int pair = i / 2 / Out::pair_size;
      const int item = i / 2 % Out::pair_size;
      const bool has_column = is_in_tiled<Problem::tile_n>(groups_.n, sums.column(first, pair, item));
      if (Epilogue::can_fault && !(has_column && has_row(sums, half))) continue;
      const auto term = evaluate<Epilogue>(arguments_, sums.row_point(half), sums.column_point(first, pair, item),
                                           Vector<typename Problem::Sum, 1>{{pairs[pair][half][item]}})[0];
      if (has_column) totals[half] = Epilogue::combine(totals[half], term);
    }
  }

  const Arguments& arguments_;
  const WorkTile<Problem>& work_;
  const Groups<Problem> groups_;
};

}  // namespace ricci
