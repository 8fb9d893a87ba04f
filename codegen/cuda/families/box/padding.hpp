#pragma once

#include "codegen/cuda/families/box/schedule.hpp"

namespace ricci::cuda::box {

/// Pads the images in shared memory so that a warp's accesses seldom meet in a bank, and records how often they do.
/// Stages are given up to make room. If that is not enough, the images stay as they are, with all their conflicts.
Schedule pad_images(const Task& task, const Schedule& schedule);

/// Whether an input of a transpose can be read in the output's vectors.
bool lies_like(const Image& input, const Image& output);

}  // namespace ricci::cuda::box
