#pragma once

#include <cstdint>

#include "codegen/cuda/nest.hpp"
#include "codegen/cuda/product.hpp"
#include "codegen/cuda/target.hpp"

namespace ricci::cuda::gemm {

// As in device/gemm_tiles.cuh and device/gemm_slab.cuh.
inline constexpr std::int64_t tile_rows = 128;
inline constexpr std::int64_t step_depth = 32;
inline constexpr std::int64_t slab_rows = 16;
inline constexpr std::int64_t threads = 512;

/// Three bf16 pieces.
inline constexpr std::int64_t packed_element_bytes = 6;

/// The left factor is streamed, and the right one packed.
struct Schedule {
  Product product{};
  std::int64_t tile_columns = 128;
  std::int64_t splits = 1;
};

/// How a schedule cuts up a product.
struct Tiling {
  Tiling(const Schedule& schedule, const PerAxis& extents);

  std::int64_t batch;
  std::int64_t down;
  std::int64_t across;
  std::int64_t steps;
  std::int64_t packed_bytes;

  std::int64_t tiles() const { return batch * down * across; }
};

std::int64_t shared_bytes(const Schedule& schedule, std::int64_t stages);

/// As many as fit.
std::int64_t stages(const Schedule& schedule, const Target& target);

}  // namespace ricci::cuda::gemm
