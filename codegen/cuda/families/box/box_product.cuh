// The box family for a product. A block owns a box of the outputs. It works out its sums, lays them out in shared
// memory, and stores them in the outputs' order.
//
// A problem has what box_sum.cuh asks for, Tile with an image, the body Finish, and:
//   Boxes            the origin of each block's box on the outputs' axes
//   finishes_early   whether the image holds results rather than sums, which it can if they need nothing else
//   splits           blocks that share a sum; each writes its own copy of the output, `split_stride` after the last
#pragma once

#include "box_sum.cuh"

namespace ricci {

template <class Problem, class Sum>
RICCI_DEVICE auto staged(Sum sum) {
  if constexpr (Problem::finishes_early) {
    return Problem::Finish::of(sum);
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
      if (is_in<typename Problem::Rows, Engine::all_rows>(engine.row(i)) &&
          is_in<typename Problem::Columns, Engine::all_columns>(engine.column(j))) {
        *image<Tile>(ptx::shared_memory() + (rows[i] + columns[j])) = staged<Problem>(sums[i][j]);
      }
    }
  }
}

template <class Problem>
RICCI_DEVICE void box_product(const Arguments& arguments) {
  using Tile = typename Problem::Tile;
  const auto boxes = walk_of<typename Problem::Boxes>(arguments);
  const Count steps = walk_of<typename Problem::Steps>(arguments).size;
  const Count share = divide_up(steps, Problem::splits);
  const Count split = Problem::splits == 1 ? 0 : ptx::block_index() / boxes.size;
  const Point origin = boxes.at(ptx::block_index() - split * boxes.size);

  // A dynamic sum may be too short for each split to have a step.
  const Count first_step = Dynamic<typename Problem::Steps> ? smaller(split * share, steps) : split * share;
  EngineSums<Problem, typename Problem::Engine> sums;
  sum_boxes<Problem>(sums, arguments, origin, first_step, smaller(share, steps - first_step));
  lay_out<Problem>(sums);
  ptx::sync_block();
  const auto results_at = [&](const Point& mine, const Point& round, [[maybe_unused]] const Point& point) {
    const auto* first = image<Tile>(ptx::shared_memory()) + Tile::shared(mine) + Tile::shared(round);
    const Access<Tile> access = *reinterpret_cast<const Access<Tile>*>(first);
    if constexpr (Problem::finishes_early) {
      return access;
    } else {
      return evaluate<typename Problem::Finish>(arguments, point, {}, access);
    }
  };
  store_box<Problem>(arguments, origin, split * Problem::split_stride(arguments), results_at);
}

}  // namespace ricci
