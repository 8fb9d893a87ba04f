#include "runtime/recipe/runner.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "compiler/support/arithmetic.hpp"
#include "ricci/error.hpp"
#include "runtime/base/tensor_state.hpp"

namespace ricci::runtime {

std::span<void*> fill_record(ArgumentRecord& record, const Launch& launch, const Call& call, std::uint32_t* fault) {
  using Region = compiler::Location::Region;
  std::ranges::transform(launch.arguments, record.begin(), [&](const compiler::Location& location) -> void* {
    if (location.region == Region::workspace) {
      return call.workspace + (call.slot_offsets.empty() ? location.offset : call.slot_offsets[location.tensor]);
    }
    if (location.region == Region::extent) return std::bit_cast<void*>(call.extents[location.tensor]);
    if (location.region == Region::number) return std::bit_cast<void*>(location.offset);
    if (location.region == Region::scalar) return std::bit_cast<void*>(call.scalars[location.tensor]);
    if (location.region == Region::fault) return fault;
    const std::span<const Tensor> tensors = location.region == Region::input ? call.inputs : call.outputs;
    return tensors[location.tensor].state().data + location.offset;
  });
  return std::span(record).first(launch.arguments.size());
}

std::int64_t count_blocks(const codegen::Grid& grid, std::span<const std::int64_t> extents) {
  ir::Size tiles = 1;
  for (const auto& [extent, tile] : grid.axes) tiles = tiles * divide_up(evaluate(extent, extents), tile);
  return (ir::Size(divide_up(tiles.value, grid.tiles_each)) * grid.copies).value;
}

}  // namespace ricci::runtime
