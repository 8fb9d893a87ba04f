#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/ir/program.hpp"

namespace ricci::derivatives {

/// For a program whose outputs are gradients: the numbers of the reductions that the forward pass is to keep for them.
/// Each is quicker to store and load than to work out again, and together they fit in the limit.
std::vector<std::size_t> choose_saved(const ir::Program& program, const compiler::CostModel& costs, std::int64_t limit);

/// The type in which a reduction is kept. A product that the user sees as bf16 is kept as that, unless a reduction that
/// is no product follows from it, which could magnify the rounding.
DType saved_type(const ir::Program& program, ir::TensorId total);

/// For each tensor, whether an output depends on its value.
std::vector<bool> find_needed(const ir::Program& program);

}  // namespace ricci::derivatives
