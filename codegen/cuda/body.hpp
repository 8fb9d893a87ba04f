#pragma once

#include <string>

#include "compiler/ir/scalar.hpp"

namespace ricci::cuda {

/// The expression in CUDA C++. Load n is `xn`, and the stage's result is `sum`.
std::string to_source(const ir::Scalar& scalar);

}  // namespace ricci::cuda
