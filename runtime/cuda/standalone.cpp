#include "runtime/cuda/standalone.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "codegen/cuda/generate.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

using Region = compiler::Location::Region;

/// The text with each header that it includes written out in place, once.
std::string expand(std::string_view text, std::set<std::string_view>& included) {
  constexpr std::string_view directive = "#include \"";
  std::string expanded;
  for (const auto characters : std::views::split(text, '\n')) {
    const std::string_view line(characters.begin(), characters.end());
    if (line == "#pragma once") continue;
    if (!line.starts_with(directive)) {
      expanded.append(line) += '\n';
      continue;
    }
    const std::string_view name = line.substr(directive.size(), line.rfind('"') - directive.size());
    const auto header = std::ranges::find(device_headers(), name, &DeviceHeader::name);
    ensure(header != device_headers().end(), "a kernel includes only the kernel library");
    if (included.insert(name).second) expanded += fmt::format("\n// ---- {}\n{}", name, expand(header->text, included));
  }
  return expanded;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

std::string describe_slot(const compiler::WorkspaceSlots& slots, std::size_t slot) {
  std::set<std::string> sizes;
  for (const ir::Size& tenant : std::next(slots.begin(), static_cast<std::ptrdiff_t>(slot))->second) {
    sizes.insert(to_string(tenant));
  }
  return fmt::format("slot {} of the workspace, with room for {} bytes", slot, fmt::join(sizes, " and for "));
}

/// By position only: nothing that the user typed goes into code.
std::string describe(const runtime::Recipe& recipe, const compiler::Location& location) {
  if (location.region == Region::workspace) {
    return recipe.dynamics.slots.empty() ? fmt::format("the workspace, from byte {}", location.offset)
                                         : describe_slot(recipe.dynamics.slots, location.tensor);
  }
  if (location.region == Region::extent) return fmt::format("the dynamic extent n{}", location.tensor);
  if (location.region == Region::number) return fmt::format("the i64 {}", location.offset);
  if (location.region == Region::scalar) return fmt::format("word {} of the numbers", location.tensor);
  if (location.region == Region::fault) return "a word that is set if a gather is out of range";
  return fmt::format("{} {}", location.region == Region::input ? "input" : "output", location.tensor);
}

std::string describe_arguments(const runtime::Recipe& recipe, const runtime::Launch& launch) {
  std::string text;
  for (const compiler::Location& location : launch.arguments) {
    text += fmt::format("//   {}\n", describe(recipe, location));
  }
  const auto listed = [](const std::vector<ir::Size>& dynamic, const std::vector<std::int64_t>& typical) {
    std::vector<std::string> sizes;
    sizes.reserve(typical.size());
    for (std::size_t i = 0; i < typical.size(); ++i) {
      sizes.push_back(to_string(dynamic.empty() ? ir::Size(typical[i]) : dynamic[i]));
    }
    return fmt::to_string(fmt::join(sizes, ", "));
  };
  for (const codegen::TensorMap& map : launch.tensor_maps) {
    text += fmt::format(
        "//   a CUtensorMap of 16-bit elements from byte {} of {}, with the 128-byte swizzle:\n"
        "//     extents {}; strides in bytes {}; box {}\n",
        map.offset, describe(recipe, launch.arguments[map.argument]), listed(map.dynamic_extents, map.extents),
        listed(map.dynamic_strides, map.strides), fmt::join(map.box, ", "));
  }
  return text;
}

std::string describe_blocks(const codegen::Geometry& geometry) {
  const auto divided = [](const std::string& value, std::int64_t divisor) {
    return divisor == 1 ? value : fmt::format("(({} + {}) / {})", value, divisor - 1, divisor);
  };
  const codegen::Grid& grid = geometry.grid;
  if (grid.axes.empty()) return std::to_string(geometry.blocks);
  std::vector<std::string> tiles;
  tiles.reserve(grid.axes.size());
  for (const auto& [extent, tile] : grid.axes) tiles.push_back(divided(to_string(extent, "arguments."), tile));
  return fmt::format("{} * {}", divided(fmt::to_string(fmt::join(tiles, " * ")), grid.tiles_each), grid.copies);
}

std::string describe_launch(const runtime::Recipe& recipe, const runtime::Launch& launch) {
  const codegen::Geometry& geometry = launch.geometry;
  const std::string fewer =
      fmt::format("  // Blocks loop, so {} for each multiprocessor will do{}.", geometry.blocks_per_multiprocessor,
                  geometry.cluster > 1 ? fmt::format(", in a multiple of {}", geometry.cluster) : "");
  return fmt::format(R"(// The fields of Arguments are, in order:
{}inline cudaError_t launch(const Arguments& arguments, cudaStream_t stream) {{
  const unsigned blocks = {};{}
  constexpr unsigned threads = {};
  constexpr int shared_bytes = {};
  constexpr auto kernel = {};
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  kernel<<<blocks, threads, shared_bytes, stream>>>(arguments);
  return cudaGetLastError();
}}
)",
                     describe_arguments(recipe, launch), describe_blocks(geometry),
                     geometry.blocks_per_multiprocessor > 0 ? fewer : "", geometry.threads, geometry.shared_bytes,
                     launch.name);
}

}  // namespace

std::string standalone_source(const runtime::Recipe& recipe, const runtime::Launch& launch) {
  const std::string_view source = recipe.sources[launch.binary];
  const std::size_t code_start = std::min(source.find("using Index"), source.size());
  const std::string space = fmt::format("kernel{}", &launch - recipe.launches.data());

  std::set<std::string_view> included;
  std::string code = expand(source.substr(code_start), included);
  replace_all(code, " = ::", fmt::format(" = ::{}::", space));
  replace_all(code, "extern \"C\" ", "");  // Two kernels of a plan may have one name.
  return fmt::format(R"({0}//
// The kernel library comes first, and this kernel's own part and its launch last. Ricci compiles with -fmad=false,
// without which results may differ. To compile it:
//   nvcc -std=c++20 -fmad=false -gencode arch=compute_{1},code=sm_{1} -c kernel.cu
namespace {2} {{
{3}{4}
}}  // namespace {2}
)",
                     source.substr(0, code_start), recipe.target.substr(recipe.target.find('_') + 1), space, code,
                     describe_launch(recipe, launch));
}

}  // namespace ricci::cuda
