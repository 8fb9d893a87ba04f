#include "codegen/cpu/nest/prefetches.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "codegen/cpu/nest/target.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {
namespace {

constexpr std::int64_t lead_bytes = 2048;
constexpr std::int64_t lead_jumps = 16;
constexpr std::size_t most_lines = 16;  ///< Of one access in one tile.

/// The lines that a tile touches, if it starts on one. None if that turns on a dynamic stride, or if they are many.
std::set<std::int64_t> lines_of(const Graph& graph, const Tile& tile, const ir::Access& access) {
  const auto element_bytes = static_cast<std::int64_t>(size_of(graph.kernel.buffers[access.buffer].type));
  std::set<std::int64_t> offsets = {0};
  for (const ir::AxisId axis : varying_axes(access)) {
    const std::int64_t span = graph.shared.contains(axis) ? tile.widths[axis] : graph.kernel.axes[axis].value;
    if (span > 1 && access.dynamic_strides.contains(axis)) return {};
    for (const std::int64_t offset : std::set(offsets)) {
      for (std::int64_t step = 1; step < span; ++step)
        offsets.insert(offset + step * access.offset.coefficients[axis] * element_bytes);
    }
  }
  std::set<std::int64_t> lines;
  for (const std::int64_t offset : offsets) lines.insert(offset & -line_bytes);
  return lines.size() <= most_lines ? lines : std::set<std::int64_t>();
}

}  // namespace

bool outgrows_caches(const ir::Kernel& kernel, const Target& target) {
  return kernel.folds.empty() && bytes_moved(kernel) > static_cast<double>(2 * target.l2_bytes);
}

std::vector<Prefetch> prefetches_for(const Graph& graph, const Tile& tile, ir::AxisId axis) {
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
  // A transposition has streams enough. Only a stencil's loads, which straddle lines, need help then.
  const bool crosses = std::ranges::any_of(accesses, jumps);
  if (crosses && std::ranges::none_of(kernel.loads, is_repeat)) return {};

  std::vector<Prefetch> prefetches;
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    const ir::Access& access = accesses[index];
    const std::int64_t step = stride_of(access) * tile.widths[axis];
    const bool is_fetched = index < kernel.loads.size()
                                ? is_repeat(access)
                                : kernel.buffers[access.buffer].kind == ir::Buffer::Kind::in_place;
    if (step == 0 || is_fetched || crosses != jumps(access) || access.dynamic_strides.contains(axis) ||
        graph.setting.local_buffers.contains(access.buffer))
      continue;
    const std::int64_t lead = crosses ? step * lead_jumps + line_bytes : step * divide_up(lead_bytes, std::abs(step));
    for (const std::int64_t line : lines_of(graph, tile, access)) prefetches.push_back({index, lead + line});
  }
  return prefetches;
}

}  // namespace ricci::cpu
