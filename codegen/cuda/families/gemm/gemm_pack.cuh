// Packs a factor of a product as gemm_formats.cuh says. A block packs one step of one tile, and a thread one slice of
// one line.
//
// A problem has Format, Factor, packed, and:
//   Batch, Lines, K   the walks over the factor's groups of axes
//   tile_k            in elements
//   tile_lines        in reals
//   tile_multiple     what the number of tiles along the lines is rounded up to
//   line_reals        2 for a complex right factor: one line gives the real part of a sum, one the imaginary
//   k_reals           2 if the left factor is complex
//   peaks             for ScaledFormat
#pragma once

#include "gemm_formats.cuh"

namespace ricci {

/// One of the reals that stand for an element. Of a right factor, it is what multiplies one part of the left one, on
/// the way to one part of the sum.
template <int LineReals, class T>
RICCI_DEVICE auto real_of(T factor, int left_part, int sum_part) {
  if constexpr (!is_complex<T>) {
    return factor;
  } else if (left_part == sum_part) {
    return factor.real;
  } else {
    return LineReals == 1 || sum_part == 1 ? factor.imag : -factor.imag;
  }
}

template <class Problem, int Size>
RICCI_DEVICE void read_slice(Real<typename Problem::Format> (&reals)[Size], const Arguments& arguments, Count batch,
                             Count line, Count slice) {
  using Factor = typename Problem::Factor;
  const auto lines = walk_of<typename Problem::Lines>(arguments);
  const auto depths = walk_of<typename Problem::K>(arguments);
  constexpr int k_reals = Problem::k_reals;
  constexpr int slice_k = Size / k_reals;
  const Count number = line / Problem::line_reals;
  const Point start = walk_of<typename Problem::Batch>(arguments).at(batch) + nearest_in(lines, number);
  RICCI_UNROLL
  for (int i = 0; i < slice_k; i += Factor::width) {
    const Count k = slice * slice_k + i;
    const Point depth = depths.at(smaller(k, depths.size - Factor::width));
    const auto elements = read<Factor, Factor::width>(element<Factor>(arguments, start, depth));
    const bool inside = number < lines.size && k < depths.size;
    RICCI_UNROLL
    for (int j = 0; j < Factor::width * k_reals; ++j) {
      const auto factor = Factor::factor(elements[j / k_reals]);
      reals[i * k_reals + j] =
          inside ? real_of<Problem::line_reals>(factor, j % k_reals, line % Problem::line_reals) : 0;
    }
  }
  if constexpr (Scaled<typename Problem::Format>) {
    const f32 scale = Problem::Format::scale(peak_of(Problem::peaks(arguments), lines.size, batch, number));
    RICCI_UNROLL
    for (auto& real : reals) real = ptx::rounded_product(real, scale);
  }
}

template <class Problem>
RICCI_DEVICE void gemm_pack(const Arguments& arguments) {
  using Format = typename Problem::Format;
  using Layout = Packing<Format, Problem::tile_lines>;
  const Count thread = ptx::thread_index();
  const Count block = ptx::block_index();
  const Count line_reals = walk_of<typename Problem::Lines>(arguments).size * Problem::line_reals;
  const Count tiles =
      divide_up(line_reals, Count{Problem::tile_lines} * Problem::tile_multiple) * Problem::tile_multiple;
  const Count steps = divide_up(walk_of<typename Problem::K>(arguments).size, Problem::tile_k);

  // Neighbouring threads, and neighbouring blocks, read neighbouring memory.
  constexpr bool along_k = Problem::Factor::along_k;
  const Count line = along_k ? thread / Format::slices : thread % Problem::tile_lines;
  const Count slice = along_k ? thread % Format::slices : thread / Problem::tile_lines;
  const Count step = (along_k ? block : block / tiles) % steps;
  const Count tile = (along_k ? block / steps : block) % tiles;
  const Count batch = block / (steps * tiles);

  Real<Format> reals[slice_reals<Format>];
  read_slice<Problem>(reals, arguments, batch, tile * Problem::tile_lines + line, step * Format::slices + slice);
  using Chunk = Vector<u32, slice_words / 2, 16>;
  Chunk chunks[Format::pieces][2];
  Format::encode(reals, [&](int piece, int word, u32 bits) { chunks[piece][word / 4][word % 4] = bits; });

  u8* const packed =
      Problem::packed(arguments) + Layout::offset(batch * tiles + tile, steps, step) + slice * Layout::slice_bytes;
  RICCI_UNROLL
  for (int i = 0; i < 2 * Format::pieces; ++i) {
    reinterpret_cast<Chunk*>(packed + i / 2 * Layout::piece_bytes + i % 2 * Layout::chunk_bytes)[line] =
        chunks[i / 2][i % 2];
  }
}

}  // namespace ricci
