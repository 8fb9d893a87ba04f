#pragma once

#include <optional>
#include <vector>

#include "ricci/tensor.hpp"

namespace ricci::runtime {

/// A row-major tensor that nothing else will write, as a read-only one whose spec has these nonzeros.
Tensor sealed(const Tensor& fresh, const std::optional<std::vector<Nonzero>>& nonzeros);

}  // namespace ricci::runtime
