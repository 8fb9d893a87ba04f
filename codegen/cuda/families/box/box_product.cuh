// The box family for a product. A block owns a tile of the outputs. It works out its sums, lays them out in shared
// memory, and stores them in the outputs' order.
//
// A problem has what box_sum.cuh asks for, Tile with a shared tile, the body Epilogue, and:
//   BlockTiles           the origin of each block's tile on the outputs' axes
//   has_early_epilogue   whether the shared tile holds results rather than sums, as it can if they need nothing else
//   splits               blocks that share a sum; each writes its own copy of the output, `split_stride` apart
#pragma once

#include "box_sum.cuh"

namespace ricci {

template <class Problem, class Sum>
RICCI_DEVICE auto staged(Sum sum) {
  if constexpr (Problem::has_early_epilogue) {
    return Problem::Epilogue::of(sum);
  } else {
    return sum;
  }
}

template <class Problem, class Sums>
RICCI_DEVICE void lay_out(const Sums& sums) {
  using Engine = typename Problem::Engine;
  using Tile = typename Problem::Tile;
  const Engine engine{late_thread_index()};
  if (engine.batch() >= Problem::Batch::size) return;
  const Point entry = Problem::Batch::at(engine.batch());
  auto rows = shared_offsets<Tile, Engine::rows>([&](int i) { return entry + engine.row_point(i); });
  auto columns = shared_offsets<Tile, Engine::columns>([&](int j) { return engine.column_point(j); });
  // Otherwise each offset is worked out again under each store's condition.
  RICCI_UNROLL
  for (unsigned& offset : rows.item) ptx::pin(offset);
  RICCI_UNROLL
  for (unsigned& offset : columns.item) ptx::pin(offset);

  RICCI_UNROLL
  for (int i = 0; i < Engine::rows; ++i) {
    RICCI_UNROLL
    for (int j = 0; j < Engine::columns; ++j) {
      if (is_in<typename Problem::M, Engine::all_rows>(engine.row(i)) &&
          is_in<typename Problem::N, Engine::all_columns>(engine.column(j))) {
        *shared_tile<Tile>(ptx::shared_memory() + (rows[i] + columns[j])) = staged<Problem>(sums[i][j]);
      }
    }
  }
}

template <class Problem>
RICCI_DEVICE void box_product(const Arguments& arguments) {
  using Tile = typename Problem::Tile;
  const auto tiles = walk_of<typename Problem::BlockTiles>(arguments);
  const Count steps = walk_of<typename Problem::Steps>(arguments).size;
  const Count share = divide_up(steps, Problem::splits);
  const Count split = Problem::splits == 1 ? 0 : ptx::block_index() / tiles.size;
  const Point origin = tiles.at(ptx::block_index() - split * tiles.size);

  // A dynamic sum may be too short for each split to have a step.
  const Count first_step = Dynamic<typename Problem::Steps> ? smaller(split * share, steps) : split * share;
  EngineSums<Problem, typename Problem::Engine> sums;
  sum_tiles<Problem>(sums, arguments, origin, first_step, smaller(share, steps - first_step));
  lay_out<Problem>(sums);
  ptx::sync_block();
  const auto results_at = [&](const Point& mine, const Point& round, [[maybe_unused]] const Point& point) {
    const auto* first = shared_tile<Tile>(ptx::shared_memory()) + Tile::shared(mine) + Tile::shared(round);
    const Access<Tile> access = *reinterpret_cast<const Access<Tile>*>(first);
    if constexpr (Problem::has_early_epilogue) {
      return access;
    } else {
      return evaluate<typename Problem::Epilogue>(arguments, point, {}, access);
    }
  };
  store_tile<Problem>(arguments, origin, split * Problem::split_stride(arguments), results_at);
}

}  // namespace ricci
