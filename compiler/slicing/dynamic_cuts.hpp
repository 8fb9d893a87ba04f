// Slices whose thickness is chosen by each run, for an einsum with dynamic extents. The whole plan runs once for each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/ir/lowered.hpp"
#include "compiler/ir/program.hpp"

namespace ricci::compiler {

/// Turns an einsum as it was built into one of a slice of each dynamic axis of its output. Strides stay those of the
/// whole tensors.
std::vector<DynamicCut> cut_output(ir::Program& einsum);

/// The workspace at these values of the parameters.
std::int64_t bytes_at(const WorkspaceSlots& slots, std::span<const std::int64_t> extents);

/// Halves the cuts' slices until the workspace fits the limit or can shrink no more.
void choose_slices(const Dynamics& dynamics, std::span<std::int64_t> extents, std::int64_t limit);

/// The workspace of a run at the typical extents, in such slices.
std::int64_t typical_workspace(const Dynamics& dynamics, std::int64_t limit);

}  // namespace ricci::compiler
