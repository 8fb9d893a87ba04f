// When a kernel reads an element several times, the L2 cache can serve all reads but the first, if they come soon
// enough.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/cuda/model/target.hpp"
#include "codegen/cuda/nest/nest.hpp"
#include "codegen/cuda/nest/product.hpp"

namespace ricci::cuda {

/// Two parallel axes that two inputs have exchanged, as in `A[i,j] + A[j,i]`. Each tile then reads the same elements as
/// its mirror image, and can be run beside it: see mirror.cuh.
struct Mirror {
  ir::AxisId faster = 0;
  ir::AxisId slower = 0;
};

/// One that tiles of this size allow, and that spans too much memory for the cache to cover by itself.
std::optional<Mirror> find_mirror(const Nest& nest, const PerAxis& tile, const Target& target);

/// Whether an earlier input reads the same elements as this one of the nest's, at about the same time.
bool is_cached(const Nest& nest, const Operand& input, std::optional<Mirror> mirror, const Target& target);

/// Those of a body's inputs that it uses too few times, over all of `axes`, for them to be in the cache.
std::vector<std::size_t> uncached_inputs(const Nest& nest, const Body& body, const Axes& axes);

/// Whether a factor's part of one batch entry stays in the cache while the other factor and the output stream by.
bool stays_cached(const Factor& factor, const Product& product, const PerAxis& extents, const Target& target);

/// How the tiles of a product are numbered so that they share their factors: see device/raster.cuh.
struct RasterOrder {
  Walk down{};
  Walk across{};
  Walk batch{};
  std::int64_t height = 1;
};

/// Rearranges `tiles`, of which `together` run at one time, if a factor would otherwise come from memory many times.
std::optional<RasterOrder> find_raster_order(const Nest& nest, const Product& product, const Walk& tiles,
                                             const PerAxis& tile, std::int64_t together, const Target& target);

}  // namespace ricci::cuda
