#include "runtime/blocks/operand.hpp"

#include <algorithm>

#include "runtime/base/tensor_state.hpp"
#include "runtime/blocks/structure.hpp"

namespace ricci::runtime {

const BlockStructure* structure_of(const BlockOperand& operand) {
  const auto* sparse = std::get_if<BlockTensor>(&operand);
  return sparse == nullptr ? nullptr : &sparse->structure();
}

std::span<const Tensor> tensors_of(const BlockOperand& operand) {
  if (const auto* dense = std::get_if<Tensor>(&operand)) return {dense, 1};
  return std::get<BlockTensor>(operand).state().tensors;
}

const Tensor& anchor_of(const BlockOperand& operand) {
  const auto* sparse = std::get_if<BlockTensor>(&operand);
  return tensors_of(operand)[sparse == nullptr ? 0 : sparse->state().anchor];
}

bool serves_as(const BlockOperand& operand, DType type) {
  const Tensor& anchor = anchor_of(operand);
  const auto* sparse = std::get_if<BlockTensor>(&operand);
  return anchor.dtype() == type && anchor.spec().alignment >= size_of(type) &&
         (sparse == nullptr || sparse->state().is_aligned);
}

BlockOperand empty_like(const BlockOperand& operand, DType type, Stream stream) {
  const Tensor& anchor = anchor_of(operand);
  const BlockStructure* structure = structure_of(operand);
  if (structure == nullptr) return Tensor::empty(type, anchor.shape(), anchor.device(), stream);
  return BlockTensor(*structure, Tensor::empty(type, {structure->size()}, anchor.device(), stream));
}

void copy_elements(const BlockOperand& source, const BlockOperand& destination, Stream stream) {
  const auto* from = std::get_if<BlockTensor>(&source);
  const auto* to = std::get_if<BlockTensor>(&destination);
  if (from == nullptr || (from->state().is_flat && to->state().is_flat)) {
    copy(anchor_of(source), anchor_of(destination), stream);
    return;
  }
  for (std::size_t block = 0; block < from->structure().block_count(); ++block) {
    copy(from->block(block), to->block(block), stream);
  }
}

void describe(Key& key, const BlockOperand& operand) {
  const auto* sparse = std::get_if<BlockTensor>(&operand);
  key.add(operand.index()).add_list(anchor_of(operand).shape()).add_list(anchor_of(operand).strides());
  if (sparse != nullptr) key.add_list(sparse->structure().state().digest).add_list(sparse->state().placing);
}

blocks::Value value_of(const BlockOperand& operand, blocks::Pattern pattern, std::size_t buffer,
                       const blocks::Legs& legs) {
  const Tensor& anchor = anchor_of(operand);
  const auto* sparse = std::get_if<BlockTensor>(&operand);
  if (sparse == nullptr) {
    Strides strides = anchor.strides();
    for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= anchor.shape()[axis] == 1 ? 0 : 1;
    return within_dense(pattern, buffer, strides, legs);
  }

  const BlockStructure::State& structure = sparse->structure().state();
  blocks::Value value{structure.pattern, {buffer}};
  if (sparse->state().is_flat) {
    const blocks::Labels order(structure.pattern.labels.rbegin(), structure.pattern.labels.rend());
    value = end_to_end(structure.pattern, buffer, order, structure.sections, anchor.strides().front());
  }
  value.pattern.labels = value.views.labels = std::move(pattern.labels);
  if (sparse->state().is_flat) return value;

  const auto element_bytes = static_cast<std::int64_t>(size_of(anchor.dtype()));
  for (const Tensor& block : sparse->state().tensors) {
    const auto bytes = static_cast<std::int64_t>(block.state().address() - anchor.state().address());
    value.views.add(block.size() == 0 ? 0 : bytes / element_bytes, block.shape(), block.strides());
  }
  return value;
}

}  // namespace ricci::runtime
