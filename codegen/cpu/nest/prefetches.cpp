#include "codegen/cpu/nest/prefetches.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "codegen/cpu/nest/target.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {
namespace {

constexpr std::int64_t lead_bytes = 2048;
constexpr std::int64_t crossing_lead_bytes = 128;  ///< Where the rows are many.
constexpr std::int64_t lead_jumps = 3;
constexpr std::int64_t page_bytes = 4096;
constexpr std::int64_t most_pages = 8;
constexpr std::size_t most_lines = 16;  ///< Of one access in one tile.

/// The lines that a tile touches, if it starts on one. None if that turns on a dynamic stride, or if they are many.
std::set<std::int64_t> lines_of(const Graph& graph, const Tile& tile, const ir::Access& access) {
  const auto element_bytes = static_cast<std::int64_t>(size_of(graph.kernel.buffers[access.buffer].type));
  std::set<std::int64_t> offsets = {0};
  for (const ir::AxisId axis : varying_axes(access)) {
    const std::int64_t span = graph.shared.contains(axis) ? tile.widths[axis] : graph.kernel.axes[axis].value;
    if (span > 1 && access.dynamic_strides.contains(axis)) return {};
    for (const std::int64_t offset : std::set(offsets)) {
      for (std::int64_t step = 1; step < span; ++step) {
        offsets.insert(offset + step * access.offset.coefficients[axis] * element_bytes);
      }
    }
  }
  std::set<std::int64_t> lines;
  for (const std::int64_t offset : offsets) lines.insert(offset & -line_bytes);
  return lines.size() <= most_lines ? lines : std::set<std::int64_t>();
}

/// The first few pages that each row of those lines passes through, in a loop that moves them by `span` bytes.
std::vector<std::int64_t> pages_of(const std::set<std::int64_t>& lines, std::int64_t span) {
  std::vector<std::int64_t> pages;
  for (const std::int64_t line : lines) {
    if (lines.contains(line - line_bytes)) continue;
    for (std::int64_t page = 0; page < std::min(std::abs(span) / page_bytes, most_pages); ++page) {
      pages.push_back(line + page * (span > 0 ? page_bytes : -page_bytes));
    }
  }
  return pages;
}

}  // namespace

bool outgrows_caches(const ir::Kernel& kernel, const Target& target) {
  return kernel.folds.empty() && bytes_moved(kernel) > static_cast<double>(2 * target.l2_bytes);
}

Prefetches prefetches_for(const Graph& graph, const Tile& tile, ir::AxisId axis) {
  const ir::Kernel& kernel = graph.kernel;
  if (!graph.setting.streams || graph.nests.size() > 1 || std::ranges::any_of(graph.passes, is_long)) return {};
  std::vector<ir::Access> accesses = kernel.loads;
  for (const ir::Store& store : kernel.stores) accesses.push_back(store.access);
  const auto stride_of = [&](const ir::Access& access) {
    return access.offset.coefficients[axis] * static_cast<std::int64_t>(size_of(kernel.buffers[access.buffer].type));
  };
  const auto jumps = [&](const ir::Access& access) {
    return !graph.setting.local_buffers.contains(access.buffer) &&
           (std::abs(stride_of(access)) > line_bytes || access.dynamic_strides.contains(axis));
  };
  const auto is_repeat = [&](const ir::Access& load) { return repeats_lines(kernel, load); };
  if (std::ranges::none_of(kernel.loads, is_repeat)) return {};
  const bool crosses = std::ranges::any_of(accesses, jumps);

  Prefetches prefetches;
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    const ir::Access& access = accesses[index];
    const std::int64_t step = stride_of(access) * tile.widths[axis];
    const bool is_fetched = index < kernel.loads.size()
                                ? is_repeat(access)
                                : kernel.buffers[access.buffer].kind == ir::Buffer::Kind::in_place;
    if (step == 0 || is_fetched || access.dynamic_strides.contains(axis) ||
        graph.setting.local_buffers.contains(access.buffer)) {
      continue;
    }
    const std::int64_t lead = jumps(access)
                                  ? step * lead_jumps + line_bytes
                                  : step * divide_up(crosses ? crossing_lead_bytes : lead_bytes, std::abs(step));
    const std::set<std::int64_t> lines = lines_of(graph, tile, access);
    for (const std::int64_t line : lines) prefetches.each_tile.push_back({index, lead + line});
    if (crosses) continue;
    for (const std::int64_t page : pages_of(lines, stride_of(access) * kernel.axes[axis].value)) {
      prefetches.before_loop.push_back({index, lead + page});
    }
  }
  return prefetches;
}

}  // namespace ricci::cpu
