#pragma once

#include "codegen/cuda/families/box/schedule.hpp"

namespace ricci::cuda::box {

/// Pads the shared tiles so that a warp's accesses seldom meet in a bank, and records how often they
/// do. Stages are given up to make room. If that is not enough, the shared tiles stay as they are, with all their
/// conflicts.
Schedule pad_shared_tiles(const Task& task, const Schedule& schedule);

/// Whether an input of a transpose can be read in the output's vectors.
bool lies_like(const SharedTile& input, const SharedTile& output);

}  // namespace ricci::cuda::box
