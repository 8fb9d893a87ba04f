// The grouped kernels of a GPU, each of which works through a table of tasks. codegen/cuda/blocks/ has their templates.
#pragma once

#include <array>
#include <cstdint>

#include "ricci/dtype.hpp"

namespace ricci::blocks {

/// The types that blocks are multiplied in.
inline constexpr std::array types = {DType::f32, DType::f64, DType::c64, DType::c128};

enum class Kernel : std::uint8_t {
  large_tiles,  ///< Matrix products on the tensor cores.
  small_tiles,
  thin,  ///< Products with few rows, whose left factor stays in shared memory while the right one streams past.
  narrow,
  sums,       ///< A thread for each result, with no reuse. It also copies, and clears.
  warp_sums,  ///< A warp for each result.
};

inline constexpr std::array kernels = {Kernel::large_tiles, Kernel::small_tiles, Kernel::thin,
                                       Kernel::narrow,      Kernel::sums,        Kernel::warp_sums};

constexpr bool has_tensor_cores(Kernel kernel) { return kernel <= Kernel::small_tiles; }
constexpr bool is_thin(Kernel kernel) { return kernel == Kernel::thin || kernel == Kernel::narrow; }
constexpr bool has_reuse(Kernel kernel) { return kernel < Kernel::sums; }

/// The positions of one tile along an axis. A part of a tile takes as long as the next multiple of the granule.
struct Span {
  std::int64_t tile = 1;
  std::int64_t granule = 1;
};

/// A kernel with no reuse takes all of a result's labels as its batch.
struct Tiling {
  Span rows{};
  Span columns{};
  std::int64_t batch = 1;
  Span depth{};  ///< Of one step of the sum.
  std::int64_t threads = 128;
  std::int64_t resident = 4;  ///< Blocks of threads on one multiprocessor.
};

Tiling tiling_of(Kernel kernel, DType type);

/// From 0, for each kernel in each type.
std::size_t number_of(Kernel kernel, DType type);

}  // namespace ricci::blocks
