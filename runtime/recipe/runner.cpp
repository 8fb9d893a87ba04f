#include "runtime/recipe/runner.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "compiler/support/arithmetic.hpp"
#include "ricci/error.hpp"
#include "runtime/base/tensor_state.hpp"

namespace ricci::runtime {

std::span<void*> fill_record(ArgumentRecord& record, const Launch& launch, const Call& call, std::int64_t blocks,
                             std::uint32_t* fault) {
  using Region = compiler::Location::Region;
  std::ranges::transform(launch.arguments, record.begin(), [&](const compiler::Location& location) -> void* {
    if (location.region == Region::workspace) {
      return call.workspace + (call.slot_offsets.empty() ? location.offset : call.slot_offsets[location.tensor]);
    }
    if (location.region == Region::extent) return std::bit_cast<void*>(call.extents[location.tensor]);
    if (location.region == Region::number) return std::bit_cast<void*>(location.offset);
    if (location.region == Region::scalar) return std::bit_cast<void*>(call.scalars[location.tensor]);
    if (location.region == Region::blocks) return std::bit_cast<void*>(blocks);
    if (location.region == Region::fault) return fault;
    const bool is_input = location.region == Region::input;
    const std::int64_t shift =
        call.shifts.empty() ? 0 : call.shifts[location.tensor + (is_input ? 0 : call.inputs.size())];
    return (is_input ? call.inputs : call.outputs)[location.tensor].state().data + location.offset + shift;
  });
  const auto lists =
      std::span(record).subspan(codegen::first_fold_word(launch.arguments.size(), launch.tensor_maps.size()));
  std::ranges::transform(call.folds, lists.begin(), [](std::int64_t word) { return std::bit_cast<void*>(word); });
  return std::span(record).first(launch.arguments.size());
}

std::int64_t count_blocks(const codegen::Grid& grid, std::span<const std::int64_t> extents) {
  constexpr std::int64_t most = std::int64_t{1} << 62;
  std::int64_t tiles = 1;
  for (const auto& [extent, tile] : grid.axes) {
    tiles = std::min(checked_product(tiles, divide_up(evaluate(extent, extents), tile)).value_or(most), most);
  }
  return checked_product(divide_up(tiles, grid.tiles_each), grid.copies).value_or(most);
}

std::int64_t count_blocks(const codegen::Geometry& geometry, std::span<const std::int64_t> extents,
                          int multiprocessors) {
  const std::int64_t blocks = geometry.grid.axes.empty() ? geometry.blocks : count_blocks(geometry.grid, extents);
  const std::int64_t resident = std::int64_t{geometry.blocks_per_multiprocessor} * multiprocessors;
  if (resident == 0) return blocks;
  return std::min(blocks, std::max<std::int64_t>(resident / geometry.cluster, 1) * geometry.cluster);
}

}  // namespace ricci::runtime
