// The tensors of a block-sparse einsum, whether their blocks lie end to end, apart, or in a dense tensor.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/blocks/views.hpp"
#include "ricci/block_tensor.hpp"
#include "runtime/base/key.hpp"

namespace ricci {

struct BlockTensor::State {
  BlockStructure structure;
  std::vector<Tensor> tensors{};  ///< The data, or else each block.
  bool is_flat = true;

  // For blocks that lie apart.
  std::size_t anchor = 0;  ///< The one that offsets count from: the first that has elements.
  std::string placing{};   ///< A digest of those offsets, and of the strides.
  bool is_aligned = true;  ///< Whether every address is a multiple of the size of an element.
};

}  // namespace ricci

namespace ricci::runtime {

/// Null for a dense tensor.
const BlockStructure* structure_of(const BlockOperand& operand);

/// All its memory. Each has its type and its device.
std::span<const Tensor> tensors_of(const BlockOperand& operand);

/// The one whose address the offsets of its blocks count from.
const Tensor& anchor_of(const BlockOperand& operand);

/// Whether kernels can take it for a tensor of this type as it is.
bool serves_as(const BlockOperand& operand, DType type);

/// New memory for the same blocks, whose elements are not set.
BlockOperand empty_like(const BlockOperand& operand, DType type, Stream stream);

/// Between two that have the same structure, or are dense.
void copy_elements(const BlockOperand& source, const BlockOperand& destination, Stream stream);

/// Adds its structure and where its blocks lie, apart from its address.
void describe(Key& key, const BlockOperand& operand);

/// Its own blocks, or those of `pattern` if it is dense. Its labels are the pattern's.
blocks::Value value_of(const BlockOperand& operand, blocks::Pattern pattern, std::size_t buffer,
                       const blocks::Legs& legs);

}  // namespace ricci::runtime
