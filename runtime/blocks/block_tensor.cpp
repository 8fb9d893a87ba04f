#include "ricci/block_tensor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/blocks/operand.hpp"
#include "runtime/blocks/structure.hpp"

namespace ricci {
namespace {

void check_block(const BlockStructure& structure, std::span<const Tensor> blocks, std::size_t index) {
  const Tensor& block = blocks[index];
  const Tensor& first = blocks.front();
  if (const Shape shape = structure.block_shape(index); block.shape() != shape) {
    fail(ErrorKind::shape, "block {}, which is [{}], has the shape [{}], but its sections have the extents [{}]", index,
         fmt::join(structure.block(index), ","), fmt::join(block.shape(), ","), fmt::join(shape, ","));
  }
  if (block.dtype() != first.dtype()) {
    fail(ErrorKind::type, "block {} holds {}, but block 0 holds {}", index, to_string(block.dtype()),
         to_string(first.dtype()));
  }
  if (block.device() != first.device()) {
    fail(ErrorKind::argument, "block {} is on {}, but block 0 is on {}", index, to_string(block.device()),
         to_string(first.device()));
  }
}

}  // namespace

BlockTensor::BlockTensor(BlockStructure structure, Tensor data) {
  if (data.rank() != 1 || data.size() != structure.size()) {
    fail(ErrorKind::shape, "the data have the shape [{}], but they need one axis, with the {} of the {}",
         fmt::join(data.shape(), ","), counted(structure.size(), "element"), counted(structure.block_count(), "block"));
  }
  state_ = std::make_shared<const State>(State{std::move(structure), {std::move(data)}});
}

BlockTensor::BlockTensor(BlockStructure structure, std::vector<Tensor> blocks) {
  if (blocks.size() != structure.block_count()) {
    fail(ErrorKind::shape, "the structure has {}, but {} were given", counted(structure.block_count(), "block"),
         blocks.size());
  }
  if (blocks.empty()) {
    fail(ErrorKind::argument, "a tensor with no blocks takes its type and its device from empty data");
  }
  State state{std::move(structure), std::move(blocks), false};
  state.anchor = (std::ranges::find_if(state.tensors, &Tensor::size) - state.tensors.begin()) % state.tensors.size();
  runtime::Key key;
  for (std::size_t index = 0; index < state.tensors.size(); ++index) {
    check_block(state.structure, state.tensors, index);
    const Tensor& block = state.tensors[index];
    if (block.size() == 0) continue;
    key.add(block.state().address() - state.tensors[state.anchor].state().address()).add_list(block.strides());
    state.is_aligned = state.is_aligned && block.spec().alignment >= size_of(block.dtype());
  }
  state.placing = runtime::digest(key.bytes());
  state_ = std::make_shared<const State>(std::move(state));
}

const BlockStructure& BlockTensor::structure() const noexcept { return state_->structure; }
DType BlockTensor::dtype() const noexcept { return state_->tensors.front().dtype(); }
Device BlockTensor::device() const noexcept { return state_->tensors.front().device(); }

Tensor BlockTensor::block(std::size_t index) const {
  const Shape shape = structure().block_shape(index);
  if (!state_->is_flat) return state_->tensors[index];
  const std::vector<std::int64_t>& starts = structure().state().starts;
  return state_->tensors.front().slice(0, starts[index], starts[index + 1]).reshape(shape);
}

Tensor BlockTensor::data(Stream stream) const {
  if (state_->is_flat) return state_->tensors.front();
  const BlockOperand flat = runtime::empty_like(*this, dtype(), stream);
  einsum_into("...->...", {*this}, flat, {.stream = stream});
  return runtime::anchor_of(flat);
}

}  // namespace ricci
