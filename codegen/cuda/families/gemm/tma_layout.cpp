#include "codegen/cuda/families/gemm/tma_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/cuda/families/gemm/schedule.hpp"

namespace ricci::cuda::gemm {
namespace {

constexpr std::int64_t element_bytes = 2;
constexpr std::int64_t run_length = staging_row_bytes / element_bytes;

// What cuTensorMapEncodeTiled asks for.
constexpr std::size_t most_dimensions = 5;
constexpr std::int64_t alignment = 16;
constexpr std::int64_t stride_limit = std::int64_t{1} << 40;

struct Dimension {
  std::int64_t extent = 1;
  std::int64_t stride = 0;
  std::int64_t box = 1;
  std::string position{};
};

/// A group's axes, merged where the strides allow. `counter` numbers its points, of which a tile has `box`.
std::vector<Dimension> dimensions_of(const Operand& operand, const Axes& group, const PerAxis& extents,
                                     std::string_view counter, std::int64_t box) {
  std::vector<Dimension> merged;
  for (const ir::AxisId axis : group) {
    if (merged.empty() || operand.strides[axis] != merged.back().stride * merged.back().extent) {
      merged.push_back({.stride = operand.strides[axis], .box = merged.empty() ? box : 1});
    }
    merged.back().extent *= extents[axis];
  }
  for (std::int64_t period = 1; Dimension & dimension : merged) {
    dimension.position = period == 1 ? std::string(counter) : fmt::format("{} / {}", counter, period);
    if (&dimension != &merged.back()) dimension.position += fmt::format(" % {}", dimension.extent);
    period *= dimension.extent;
  }
  return merged;
}

bool is_tiled(const std::vector<Dimension>& group) {
  return group.front().stride != 0 && (group.size() == 1 || group.front().extent % group.front().box == 0);
}

bool can_follow(const Dimension& dimension) {
  const std::int64_t bytes = dimension.stride * element_bytes;
  const bool has_stride = bytes > 0 && bytes < stride_limit && bytes % alignment == 0;
  return has_stride && std::in_range<std::int32_t>(dimension.extent);
}

}  // namespace

std::optional<TmaLayout> find_tma_layout(const Operand& operand, const Product& product, const Axes& lines,
                                         std::int64_t tile_lines, const PerAxis& extents) {
  const std::int64_t offset = operand.start * element_bytes;
  if (operand.element_bytes() != element_bytes || operand.alignment < alignment || offset % alignment != 0) return {};
  std::vector<Dimension> all = dimensions_of(operand, product.k, extents, "depth", run_length);
  const std::vector<Dimension> n_tiles = dimensions_of(operand, lines, extents, "line", tile_lines);
  const std::vector<Dimension> batch = dimensions_of(operand, product.batch, extents, "batch", 1);
  if (!is_tiled(all) || !is_tiled(n_tiles)) return {};

  all.insert(all.end(), n_tiles.begin(), n_tiles.end());
  all.insert(all.end(), batch.begin(), batch.end());
  std::erase_if(all, [](const Dimension& dimension) { return dimension.stride == 0; });
  std::ranges::stable_sort(all, {}, &Dimension::stride);
  const Dimension& fastest = all.front();
  if (fastest.stride != 1 || fastest.box != run_length || !std::in_range<std::int32_t>(fastest.extent)) return {};
  if (all.size() > most_dimensions || !std::all_of(all.begin() + 1, all.end(), can_follow)) return {};

  TmaLayout layout{.map = {.offset = offset}, .along_lines = n_tiles.front().stride == 1};
  for (const Dimension& dimension : all) {
    layout.map.extents.push_back(dimension.extent);
    layout.map.strides.push_back(dimension.stride * element_bytes);
    layout.map.box.push_back(dimension.box);
    layout.corner.push_back(dimension.position);
  }
  return layout;
}

}  // namespace ricci::cuda::gemm
