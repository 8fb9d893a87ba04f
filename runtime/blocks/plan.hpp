#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ricci/block_tensor.hpp"
#include "runtime/blocks/runners.hpp"

namespace ricci::runtime {

/// A block-sparse einsum whose tensors are all aligned, on one device, and of a type that blocks are multiplied in.
struct BlockProblem {
  Expression expression;
  std::span<const BlockOperand> operands;
  const BlockOperand* output;  ///< Null for new data.
  const Options& options;
  blocks::Bias bias{};  ///< It is in no key.
};

/// Its buffers are the operands, the output, and the temporaries.
struct BlockPlan {
  std::optional<BlockStructure> result{};  ///< If the problem had no output.
  bool clears_output = false;              ///< Whether that is dense, and has elements that no stage stores.
  std::vector<std::int64_t> temporaries{};
  std::int64_t workspace_bytes = 0;
  BlockRunner runner{};
};

BlockPlan make_plan(const BlockProblem& problem);

/// The same, but one that was made lately is looked up.
std::shared_ptr<const BlockPlan> find_plan(const BlockProblem& problem);

}  // namespace ricci::runtime
