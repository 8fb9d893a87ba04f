// What the gemm family's two kernels agree on: the tiles of a product, and the packed form of its right factor.
//
// A problem has Left, Right, the walks Batch, Rows, Columns and Depth over its four groups of axes, and `tile_columns`.
//
// The packed factor is [batch][column tile][step][piece][chunk][column][8 bf16], so a step of a tile is one bulk copy
// and arrives as wgmma reads it. A chunk is 8 positions of depth. Padding holds zeros.
#pragma once

#include "operand.cuh"
#include "split.cuh"

namespace ricci {

constexpr int tile_rows = 128;
constexpr int step_depth = 32;
constexpr int chunk_depth = 8;
constexpr int step_chunks = step_depth / chunk_depth;

template <class Problem>
struct Tiles {
  static constexpr Count down = divide_up(Problem::Rows::size, tile_rows);
  static constexpr Count across = divide_up(Problem::Columns::size, Problem::tile_columns);
  static constexpr Count steps = divide_up(Problem::Depth::size, step_depth);

  static constexpr int chunk_bytes = Problem::tile_columns * chunk_depth * sizeof(bf16);
  static constexpr int piece_bytes = step_chunks * chunk_bytes;
  static constexpr int step_bytes = bf16_pieces * piece_bytes;

  RICCI_DEVICE static u64 packed_offset(Count batch, Count column_tile, Count step) {
    return ((u64{batch} * across + column_tile) * steps + step) * step_bytes;
  }
};

}  // namespace ricci
