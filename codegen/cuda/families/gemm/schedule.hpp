#pragma once

#include <cstdint>
#include <optional>

#include "codegen/cuda/families/gemm/format.hpp"
#include "codegen/cuda/families/gemm/mapping.hpp"
#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/nest.hpp"
#include "codegen/cuda/nest/product.hpp"

namespace ricci::cuda::gemm {

// As in gemm_slab.cuh and gemm_pipeline.cuh.
inline constexpr std::int64_t slab_rows = 64;
inline constexpr std::int64_t slab_row_bytes = 128;
inline constexpr std::int64_t tile_rows = 2 * slab_rows;
inline constexpr std::int64_t threads = 512;

/// How a factor reaches shared memory: see gemm_feeds.cuh. Only the left one can be streamed.
enum class Feed : std::uint8_t { streamed, packed, mapped };

struct Schedule {
  Product product{};
  Format format{};
  std::int64_t tile_reals = 128;  ///< Across.
  Feed left = Feed::streamed;
  Feed right = Feed::packed;
  int sharers = 1;  ///< Of each tile of the right factor: see gemm_pipeline.cuh.
  std::int64_t splits = 1;
};

/// How a schedule cuts up a product.
struct Tiling {
  Tiling(const Schedule& schedule, const PerAxis& extents);

  std::int64_t tile_columns;
  std::int64_t step_depth;
  std::int64_t batch;
  std::int64_t down;
  std::int64_t across;
  std::int64_t steps;

  std::int64_t tiles() const { return batch * down * across; }
};

/// A factor as it is packed: see gemm_pack.cuh.
struct Packing {
  Factor factor{};
  Axes lines{};
  std::int64_t line_reals = 1;
  std::int64_t tile_lines = 0;  ///< In reals.
  std::int64_t tiles = 0;
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;
};

Packing left_packing(const Schedule& schedule, const PerAxis& extents);
Packing right_packing(const Schedule& schedule, const PerAxis& extents);

/// Those that the factors would have if they were mapped.
std::optional<Mapping> left_mapping(const Schedule& schedule, const PerAxis& extents);
std::optional<Mapping> right_mapping(const Schedule& schedule, const PerAxis& extents);

/// How a slab lies over an operand: see gemm_slab.cuh.
struct Slab {
  DType type = DType::f32;
  bool along_rows = false;
  VectorShape vector{};

  std::int64_t columns() const { return slab_row_bytes / static_cast<std::int64_t>(ricci::size_of(type)); }
};

/// Its lines follow the left factor's fastest axis.
Slab left_slab(const Nest& nest, const Product& product);

/// Its lines follow the output's fastest axis, or the axis that is folded.
Slab result_slab(const Nest& nest, const Schedule& schedule);

std::int64_t shared_bytes(const Schedule& schedule, std::int64_t stages);

/// As many as fit.
std::int64_t stages(const Schedule& schedule, const Target& target);

}  // namespace ricci::cuda::gemm
