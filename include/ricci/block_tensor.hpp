// Block-sparse tensors, such as those that conserve a charge, and their contractions.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "ricci/binding.hpp"
#include "ricci/block_structure.hpp"
#include "ricci/expression.hpp"
#include "ricci/options.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// A handle to the blocks of a structure, on one device. Every other element is zero. Copies share the elements.
class BlockTensor {
 public:
  /// `data` has one axis, with block after block, each row-major.
  BlockTensor(BlockStructure structure, Tensor data);

  /// Has each block where it lies, with any strides. There is at least one, and all have one type and device.
  BlockTensor(BlockStructure structure, std::vector<Tensor> blocks);

  const BlockStructure& structure() const noexcept;
  DType dtype() const noexcept;
  Device device() const noexcept;

  /// A view of a block.
  Tensor block(std::size_t index) const;

  /// The elements, block after block. If the blocks were given apart, it is a copy.
  Tensor data(Stream stream = {}) const;

  /// A new row-major tensor.
  Tensor to_dense(const Options& options = {}) const;

  struct State;
  const State& state() const noexcept { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

/// A dense tensor has the sections that the others give its labels, and all its blocks.
using BlockOperand = std::variant<BlockTensor, Tensor>;

/// Evaluates an einsum in a floating or complex type. The result has each block that some product of blocks adds to, in
/// rising order. No structure needs a kernel to be compiled, and one that comes again is looked up.
BlockTensor einsum(Expression expression, std::span<const BlockOperand> operands, const Options& options = {});

inline BlockTensor einsum(Expression expression, std::initializer_list<BlockOperand> operands,
                          const Options& options = {}) {
  return einsum(expression, std::span(operands), options);
}

template <std::convertible_to<BlockOperand>... Operands>
  requires(std::same_as<Operands, BlockTensor> || ...)
BlockTensor einsum(Expression expression, const Operands&... operands) {
  return einsum(expression, {BlockOperand(operands)...}, Options{});
}

/// Evaluates an einsum into just the blocks that `output` has, and sets those to zero that nothing adds to. It may
/// overlap the operands.
void einsum_into(Expression expression, std::span<const BlockOperand> operands, const BlockOperand& output,
                 const Options& options = {});

inline void einsum_into(Expression expression, std::initializer_list<BlockOperand> operands, const BlockOperand& output,
                        const Options& options = {}) {
  einsum_into(expression, std::span(operands), output, options);
}

/// alpha A.
BlockTensor scale(Number alpha, const BlockTensor& a, const Options& options = {});

/// alpha A + beta B, with the blocks of `united`.
BlockTensor add(Number alpha, const BlockTensor& a, Number beta, const BlockTensor& b, const Options& options = {});

BlockTensor conj(const BlockTensor& a, const Options& options = {});

/// The sum of conj(A) B over all elements, as a tensor of rank 0.
Tensor inner(const BlockTensor& a, const BlockTensor& b, const Options& options = {});

}  // namespace ricci
#pragma GCC visibility pop
