// The box family for a reduction of a function of a product. A block works out the sums of its tile, and reduces their
// terms along the tile's rows, its columns or both: first in each thread, and then through shared memory. What is left
// is one value for each *line*, which goes to the block's own copy of the output.
//
// A problem has what box_sum.cuh asks for, the body Epilogue with identity and combine, and:
//   reduces_m, reduces_n   at least one of them
//   BlockTiles, Parts      the origins of the tiles on the axes that are kept, and on those that are reduced
//   split_stride           from one part's copy of the output to the next
//   in_tensor, inside      as a Tile's in box_copy.cuh
//   threads                in a block
//   group_size             lanes that share a line; a power of two
#pragma once

#include "box_sum.cuh"
#include "reduction_group.cuh"

namespace ricci {

/// The threads' values in shared memory: for each line, one from each thread that has a share in it.
template <class Problem>
struct Shares {
  using Engine = typename Problem::Engine;
  using Value = typename Problem::Epilogue::Value;
  static constexpr bool reduces_m = Problem::reduces_m;
  static constexpr bool reduces_n = Problem::reduces_n;

  /// Of something that goes with the rows and its like for the columns, the one that goes with the lines.
  template <class T>
  RICCI_DEVICE static constexpr T for_lines(T for_rows, T for_columns, T if_all_is_reduced) {
    return !reduces_m ? for_rows : !reduces_n ? for_columns : if_all_is_reduced;
  }

  /// How many lines a thread has a share in, and a batch entry has.
  static constexpr int each = for_lines(Engine::rows, Engine::columns, 1);
  static constexpr Count lines = for_lines<Count>(Problem::M::size, Problem::N::size, 1);
  static constexpr Count members = (reduces_m ? Engine::row_members : 1) * (reduces_n ? Engine::column_members : 1);

  /// An odd pitch keeps the lines off each other's banks.
  RICCI_DEVICE static Value* of_line(Count line) {
    return reinterpret_cast<Value*>(ptx::shared_memory()) + line * (members | 1);
  }

  RICCI_DEVICE static void put(Engine engine, const Vector<Value, each>& values) {
    const Count member = (reduces_m ? engine.row_member() : 0) * (reduces_n ? Engine::column_members : 1) +
                         (reduces_n ? engine.column_member() : 0);
    RICCI_UNROLL
    for (int i = 0; i < each; ++i) {
      const auto line = for_lines<Count>(engine.row(i), engine.column(i), 0);
      if (engine.batch() >= Problem::Batch::size || line >= lines) continue;
      of_line(engine.batch() * lines + line)[member] = values[i];
    }
  }

  RICCI_DEVICE static Point point_of(Count line) {
    return Problem::Batch::at(line / lines) +
           for_lines(Problem::M::at(line % lines), Problem::N::at(line % lines), Point{});
  }
};

template <class Problem, class Sums>
RICCI_DEVICE void reduce_in_thread(const Sums& sums, const Arguments& arguments, const Point& origin) {
  using Engine = typename Problem::Engine;
  using Epilogue = typename Problem::Epilogue;
  const Engine engine{late_thread_index()};
  const Point entry = origin + nearest<typename Problem::Batch>(engine.batch());
  auto values = identities<Epilogue, Shares<Problem>::each>();
  RICCI_UNROLL
  for (int i = 0; i < Engine::rows; ++i) {
    RICCI_UNROLL
    for (int j = 0; j < Engine::columns; ++j) {
      const Point point = entry + engine.row_point(i) + engine.column_point(j);
      const bool is_inside = is_in<typename Problem::M, Engine::all_rows>(engine.row(i)) &&
                             is_in<typename Problem::N, Engine::all_columns>(engine.column(j)) &&
                             Problem::in_tensor(locate(arguments, point));
      if (Epilogue::can_fault && !is_inside) continue;
      const Vector<typename Problem::Term::Value, 1> sum = {{sums[i][j]}};
      const auto term = evaluate<Epilogue>(arguments, Problem::inside(locate(arguments, point)), {}, sum)[0];
      auto& value = values[Shares<Problem>::for_lines(i, j, 0)];
      if (is_inside) value = Epilogue::combine(value, term);
    }
  }
  Shares<Problem>::put(engine, values);
}

template <class Problem>
RICCI_DEVICE void reduce_lines(const Arguments& arguments, const Point& origin, Count part) {
  using Epilogue = typename Problem::Epilogue;
  constexpr Count lines = Problem::Batch::size * Shares<Problem>::lines;
  const Count member = ptx::thread_index() % Problem::group_size;
  RICCI_ROLLED
  for (Count first = 0; first < lines; first += Problem::threads / Problem::group_size) {
    const Count line = first + ptx::thread_index() / Problem::group_size;
    const auto* shares = Shares<Problem>::of_line(smaller(line, lines - 1));
    auto total = identities<Epilogue, 1>();
    RICCI_UNROLL_BY(4)
    for (Count i = member; i < Shares<Problem>::members; i += Problem::group_size) {
      total[0] = Epilogue::combine(total[0], shares[i]);
    }
    combine_lanes<Epilogue, Problem::group_size>(total);
    const Point point = Shares<Problem>::point_of(line);
    if (member == 0 && line < lines && Problem::in_tensor(locate(arguments, origin + point))) {
      store(typename Epilogue::Outputs{}, arguments, origin, point, total,
            static_cast<i64>(part) * Problem::split_stride(arguments));
    }
  }
}

template <class Problem>
RICCI_DEVICE void box_reduce(const Arguments& arguments) {
  using Parts = typename Problem::Parts;
  const Count part = ptx::block_index() % Parts::size;
  const Point origin =
      walk_of<typename Problem::BlockTiles>(arguments).at(ptx::block_index() / Parts::size) + Parts::at(part);

  EngineSums<Problem, typename Problem::Engine> sums;
  sum_tiles<Problem>(sums, arguments, origin, 0, walk_of<typename Problem::Steps>(arguments).size);
  reduce_in_thread<Problem>(sums, arguments, origin);
  ptx::sync_block();
  reduce_lines<Problem>(arguments, origin, part);
}

}  // namespace ricci
