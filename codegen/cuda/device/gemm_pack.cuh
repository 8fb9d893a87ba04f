// Packs the right factor of a product as gemm_tiles.cuh says. A block packs one step of one tile, and a thread one
// chunk of one column.
#pragma once

#include "gemm_tiles.cuh"

namespace ricci {

template <class Problem>
RICCI_DEVICE void gemm_pack(const Arguments& arguments) {
  using Right = typename Problem::Right;
  using Depth = typename Problem::Depth;
  using Tiling = Tiles<Problem>;
  const Count thread = ptx::thread_index();
  const Count block = ptx::block_index();

  // Neighbouring threads, and neighbouring blocks, read neighbouring memory.
  const Count column_in_tile = Right::along_depth ? thread / step_chunks : thread % Problem::tile_columns;
  const Count chunk = Right::along_depth ? thread % step_chunks : thread / Problem::tile_columns;
  const Count step = (Right::along_depth ? block : block / Tiling::across) % Tiling::steps;
  const Count tile = (Right::along_depth ? block / Tiling::steps : block) % Tiling::across;
  const Count batch = block / (Tiling::steps * Tiling::across);

  const Count column = tile * Problem::tile_columns + column_in_tile;
  const Count first_k = step * step_depth + chunk * chunk_depth;
  const auto* line =
      Right::data(arguments) + Right::offset(Problem::Batch::at(batch) + nearest<typename Problem::Columns>(column));
  f32 factors[chunk_depth];
  RICCI_UNROLL
  for (int k = 0; k < chunk_depth; k += Right::width) {
    const Point point = Depth::at(smaller(first_k + k, Depth::size - Right::width));
    const auto elements = read<Right, Right::width>(line + Right::offset(point));
    const bool inside = column < Problem::Columns::size && first_k + k < Depth::size;
    RICCI_UNROLL
    for (int i = 0; i < Right::width; ++i) factors[k + i] = inside ? Right::factor(elements[i]) : 0;
  }

  using Chunk = Vector<u32, chunk_depth / 2, 16>;
  Chunk pieces[bf16_pieces];
  RICCI_UNROLL
  for (int k = 0; k < chunk_depth; k += 2) {
    split_bf16(factors[k], factors[k + 1], [&](int piece, u32 pair) { pieces[piece][k / 2] = pair; });
  }
  u8* const packed =
      Problem::packed(arguments) + Tiling::packed_offset(batch, tile, step) + chunk * Tiling::chunk_bytes;
  RICCI_UNROLL
  for (int piece = 0; piece < bf16_pieces; ++piece) {
    reinterpret_cast<Chunk*>(packed + piece * Tiling::piece_bytes)[column_in_tile] = pieces[piece];
  }
}

}  // namespace ricci
