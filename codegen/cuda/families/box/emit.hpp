#pragma once

#include "codegen/cuda/families/box/schedule.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda::box {

codegen::Routine emit(const Task& task, const Schedule& schedule);

}  // namespace ricci::cuda::box
