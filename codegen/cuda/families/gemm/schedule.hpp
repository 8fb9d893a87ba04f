#pragma once

#include <cstdint>
#include <optional>

#include "codegen/cuda/families/gemm/format.hpp"
#include "codegen/cuda/families/gemm/gather.hpp"
#include "codegen/cuda/families/gemm/joint.hpp"
#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/nest.hpp"
#include "codegen/cuda/nest/product.hpp"
#include "codegen/cuda/nest/tma_layout.hpp"

namespace ricci::cuda::gemm {

// As in gemm_staging.cuh and gemm_pipeline.cuh.
inline constexpr std::int64_t staging_rows = 64;
inline constexpr std::int64_t staging_row_bytes = line_bytes;
inline constexpr std::int64_t consumers = 2;
inline constexpr std::int64_t threads = 512;

/// How a factor reaches shared memory: see gemm_feeds.cuh. Only the left one can be loaded by cp.async.
enum class Feed : std::uint8_t { cp_async, packed, tma };

struct Schedule {
  Product product{};
  Format format{};
  std::int64_t tile_reals = 128;  ///< Across.
  std::int64_t tile_groups = consumers;
  Feed left = Feed::cp_async;
  Feed right = Feed::packed;
  int cluster_size = 1;  ///< Of each tile of the right factor: see gemm_pipeline.cuh.
  std::int64_t splits = 1;
  std::optional<Gather> gather{};       ///< If TMA does that of the right factor.
  std::optional<Guard> guard{};         ///< If cp.async does that of the left one.
  std::optional<ir::Scalar> widened{};  ///< For a widening format, what the left factor's bytes stand for.
  Companions companions{};              ///< TMA loads all their factors, and the product's.

  std::int64_t tile_m() const { return tile_groups * staging_rows; }
  std::int64_t siblings() const { return companions.sibling ? 2 : 1; }
  bool plays_ping_pong() const { return tile_groups < consumers; }
};

/// The schedule of the steps of an addend, or of the sibling's half of each tile.
Schedule of_addend(Schedule schedule, const Addend& addend);
Schedule of_sibling(Schedule schedule);

/// How a schedule cuts up a product.
struct Tiling {
  Tiling(const Schedule& schedule, const PerAxis& extents);

  std::int64_t tile_n;
  std::int64_t tile_k;
  std::int64_t batch;
  std::int64_t m_tiles;
  std::int64_t n_tiles;
  std::int64_t steps;

  std::int64_t tiles() const { return batch * m_tiles * n_tiles; }
};

/// A factor as it is packed: see gemm_pack.cuh.
struct Packing {
  Factor factor{};
  Axes lines{};
  std::int64_t line_reals = 1;
  std::int64_t tile_lines = 0;     ///< In reals.
  std::int64_t tile_multiple = 1;  ///< What the number of tiles is rounded up to.
  std::int64_t blocks = 0;         ///< These two are for typical extents.
  std::int64_t bytes = 0;
};

Packing left_packing(const Schedule& schedule, const PerAxis& extents);
Packing right_packing(const Schedule& schedule, const PerAxis& extents);

/// The room that a packed factor needs in any run.
ir::Size packed_bytes(const Packing& packing, const Schedule& schedule, const Nest& nest);

/// Those that the factors would have if they were loaded by TMA.
std::optional<TmaLayout> left_tma_layout(const Schedule& schedule, const ir::Kernel& kernel);
std::optional<TmaLayout> right_tma_layout(const Schedule& schedule, const ir::Kernel& kernel);

/// How a staging tile lies over an operand: see gemm_staging.cuh.
struct StagingTile {
  DType type = DType::f32;
  bool along_m = false;
  VectorShape vector{};
  std::int64_t fields = 1;  ///< Of that type, in an element.

  std::int64_t columns() const { return staging_row_bytes / fields / static_cast<std::int64_t>(ricci::size_of(type)); }
};

/// Its lines follow the left factor's fastest axis.
StagingTile left_staging(const Nest& nest, const Product& product);

/// Its lines follow the output's fastest axis, or the axis that is reduced.
StagingTile result_staging(const Nest& nest, const Schedule& schedule);

std::int64_t shared_bytes(const Schedule& schedule, std::int64_t stages);

/// As many as fit.
std::int64_t stages(const Schedule& schedule, const Target& target);

}  // namespace ricci::cuda::gemm
