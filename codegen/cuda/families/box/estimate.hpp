#pragma once

#include "codegen/cuda/families/box/schedule.hpp"

namespace ricci::cuda::box {

/// The time that a schedule's launch is expected to take.
double estimate_seconds(const Task& task, const Schedule& schedule);

/// The same with the routine that adds up the parts of a split sum.
double total_seconds(const Task& task, const Schedule& schedule);

}  // namespace ricci::cuda::box
