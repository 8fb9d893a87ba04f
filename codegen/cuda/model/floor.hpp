#pragma once

#include "codegen/cuda/model/target.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cuda {

/// The cycles that a kernel's flops take at the best rate of their type: that of the tensor cores, for a product.
double least_cycles(const ir::Kernel& kernel, const Target& target);

}  // namespace ricci::cuda
