// The box family for a product of two tensors. A block owns a box of the output. It streams the matching boxes of both
// factors through a ring of stages, then lays its sums out in shared memory and stores them in the output's order.
//
// A problem has Left, Right, Output, Value, finish, the walks of box_engines.cuh, and:
//   Engine        how a stage is multiplied
//   Boxes         the origin of each block's box on the output's axes
//   Steps         the origins on the summed axes
//   stages        in the ring, each of `stage_bytes`; the output's image reuses their memory
//   splits        blocks that share a sum; each writes its own copy of the output, `split_stride` after the last
#pragma once

#include "box_engines.cuh"

namespace ricci {

template <class Problem, class Sums>
RICCI_DEVICE void sum_boxes(Sums& sums, const Arguments& arguments, Point origin, Count first_step, Count steps) {
  const auto stage_of = [](Count step) { return ptx::shared_memory() + step % Problem::stages * Problem::stage_bytes; };
  const auto start_fetch = [&](Count step) {
    if (step < steps) {
      const Point corner = origin + Problem::Steps::at(first_step + step);
      fetch_box<typename Problem::Left>(arguments, corner, stage_of(step));
      fetch_box<typename Problem::Right>(arguments, corner, stage_of(step));
    }
    ptx::copy_commit();
  };

  const typename Problem::Engine engine{ptx::thread_index()};
  if constexpr (Problem::stages == 1) {
    static_assert(Problem::Steps::size == 1);
    start_fetch(0);
    ptx::copy_wait<0>();
    ptx::sync_block();
    engine.multiply(sums, stage_of(0));
  } else {
    constexpr int ahead = Problem::stages - 1;
    RICCI_ROLLED
    for (Count step = 0; step < ahead; ++step) start_fetch(step);
    RICCI_ROLLED
    for (Count step = 0; step < steps; ++step) {
      ptx::copy_wait<ahead - 1>();
      ptx::sync_block();
      start_fetch(step + ahead);
      engine.multiply(sums, stage_of(step));
    }
  }
}

template <class Problem, class Sums>
RICCI_DEVICE void lay_out(const Sums& sums) {
  using Engine = typename Problem::Engine;
  using Output = typename Problem::Output;
  const Engine engine{late_thread_index()};
  if (engine.batch() >= Problem::Batch::size) return;
  const Point entry = Problem::Batch::at(engine.batch());
  auto rows = shared_offsets<Output, Engine::rows>([&](int i) { return entry + engine.row_point(i); });
  auto columns = shared_offsets<Output, Engine::columns>([&](int j) { return engine.column_point(j); });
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
        *image<Output>(ptx::shared_memory() + (rows[i] + columns[j])) = Problem::finish(sums[i][j]);
      }
    }
  }
}

template <class Problem>
RICCI_DEVICE void box_product(const Arguments& arguments) {
  using Output = typename Problem::Output;
  using Boxes = typename Problem::Boxes;
  constexpr Count share = divide_up(Problem::Steps::size, Problem::splits);
  const Count split = Problem::splits == 1 ? 0 : ptx::block_index() / Boxes::size;
  const Point origin = Boxes::at(ptx::block_index() - split * Boxes::size);

  typename Problem::Value sums[Problem::Engine::rows][Problem::Engine::columns] = {};
  sum_boxes<Problem>(sums, arguments, origin, split * share, smaller(share, Problem::Steps::size - split * share));
  ptx::sync_block();
  lay_out<Problem>(sums);
  ptx::sync_block();
  store_box<Output>(Output::data(arguments) + split * Problem::split_stride, origin, [](Point mine, Point round) {
    const auto* first = image<Output>(ptx::shared_memory()) + Output::shared(mine) + Output::shared(round);
    return *reinterpret_cast<const Access<Output>*>(first);
  });
}

}  // namespace ricci
