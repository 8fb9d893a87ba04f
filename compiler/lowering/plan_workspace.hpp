#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/group.hpp"
#include "compiler/ir/lowered.hpp"

namespace ricci::compiler {

struct Workspace {
  std::vector<std::int64_t> offsets{};  ///< In bytes, one for each tensor; 0 for inputs and outputs.
  std::int64_t bytes = 0;
  WorkspaceSlots slots{};  ///< If the program has parameters.
};

/// Places the temporaries in one block of memory, where two share bytes only if no group needs both alive.
Workspace plan_workspace(const ir::GroupedProgram& grouped);

/// The bytes of all the slots, if the parameters are typical.
std::int64_t typical_bytes(const WorkspaceSlots& slots);

}  // namespace ricci::compiler
