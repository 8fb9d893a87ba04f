#pragma once

#include "codegen/cuda/model/target.hpp"
#include "codegen/implementation.hpp"
#include "compiler/blocks/kernels.hpp"

namespace ricci::cuda {

/// A grouped kernel. Its parameters are the words of `Arguments` in block_table.cuh, and then the number of its tiles.
codegen::Routine grouped_routine(blocks::Kernel kernel, DType type, const Target& target);

}  // namespace ricci::cuda
