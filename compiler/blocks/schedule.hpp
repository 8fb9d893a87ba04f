#pragma once

#include <span>
#include <vector>

#include "compiler/blocks/stage.hpp"
#include "compiler/blocks/tree.hpp"

namespace ricci::blocks {

/// Its buffers are the operands, then the output, and then the temporaries.
struct Schedule {
  std::vector<Stage> stages{};
  std::vector<std::int64_t> temporaries{};  ///< The offset of each in the workspace, in bytes.
  std::int64_t workspace_bytes = 0;
};

/// The stages that store a tree's result in the output's blocks. It merges no bands if that would pass the limit.
Schedule schedule(const Node& root, std::span<const Value> operands, const Value& output, const Legs& legs,
                  const Machine& machine, std::int64_t memory_limit);

}  // namespace ricci::blocks
