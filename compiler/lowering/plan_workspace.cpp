#include "compiler/lowering/plan_workspace.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "compiler/support/arithmetic.hpp"

namespace ricci::compiler {
namespace {

/// A temporary, alive from the first group that writes it to the last that reads it.
struct Block {
  ir::TensorId tensor = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;
};

std::vector<Block> blocks_of(const ir::GroupedProgram& grouped) {
  const std::vector<ir::Tensor>& tensors = grouped.program.tensors;
  std::vector<Block> blocks(tensors.size());
  for (std::size_t step = 0; step < grouped.groups.size(); ++step) {
    for (const ir::Load& load : grouped.groups[step].loads) blocks[load.tensor].last = step;
    for (const ir::Group::Store& store : grouped.groups[step].stores) {
      const ir::TensorId result = store.element.tensor;
      if (tensors[result].role != ir::Role::temporary) continue;
      if (blocks[result].bytes == 0) blocks[result] = {result, step, step, dense_bytes(tensors[result])};
      blocks[result].last = step;
    }
  }
  std::erase_if(blocks, [](const Block& block) { return block.bytes == 0; });
  return blocks;
}

/// The lowest offset that is free while the block lives. `placed` is sorted by offset.
std::int64_t first_fit(const Block& block, std::span<const Block> placed) {
  std::int64_t offset = 0;
  for (const Block& other : placed) {
    if (other.last < block.first || block.last < other.first) continue;
    if (offset + block.bytes <= other.offset) break;
    offset = std::max(offset, round_up(other.offset + other.bytes, workspace_alignment));
  }
  return offset;
}

}  // namespace

Workspace plan_workspace(const ir::GroupedProgram& grouped) {
  // Large blocks go first, and the small ones fill the gaps that those leave.
  std::vector<Block> blocks = blocks_of(grouped);
  std::ranges::stable_sort(blocks, std::greater(), &Block::bytes);
  Workspace workspace{std::vector<std::int64_t>(grouped.program.tensors.size())};
  std::vector<Block> placed;
  for (Block& block : blocks) {
    block.offset = first_fit(block, placed);
    placed.insert(std::ranges::upper_bound(placed, block.offset, {}, &Block::offset), block);
    workspace.offsets[block.tensor] = block.offset;
    workspace.bytes = std::max(workspace.bytes, block.offset + block.bytes);
    if (grouped.program.parameters.empty()) continue;
    const ir::Tensor& tensor = grouped.program.tensors[block.tensor];
    const ir::Size element_bytes = static_cast<std::int64_t>(size_of(tensor.type));
    workspace.slots[block.offset].push_back(
        std::accumulate(tensor.shape.begin(), tensor.shape.end(), element_bytes, std::multiplies()));
  }
  workspace.bytes = std::max(workspace.bytes, typical_bytes(workspace.slots));
  return workspace;
}

std::int64_t typical_bytes(const WorkspaceSlots& slots) {
  std::int64_t bytes = 0;
  for (const auto& [offset, tenants] : slots) {
    bytes += round_up(std::ranges::max(ir::values_of(tenants)), workspace_alignment);
  }
  return bytes;
}

}  // namespace ricci::compiler
