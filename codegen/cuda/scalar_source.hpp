#pragma once

#include <string>

#include "compiler/ir/scalar.hpp"

namespace ricci::cuda {

/// The type's name in device/scalar.cuh.
std::string type_source(DType type);

/// The expression in CUDA C++. Load n is `xn`, and the stage's result is `sum`.
std::string to_source(const ir::Scalar& scalar);

}  // namespace ricci::cuda
