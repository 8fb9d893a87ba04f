// Moves values to and from dense tensors by plain copies, so that no kernel takes part.
#pragma once

#include <span>
#include <vector>

#include "ricci/ricci.hpp"
#include "tests/reference/reference.hpp"

namespace ricci::test {

/// A row-major tensor of these values, converted to its type.
Tensor tensor_of(DType dtype, const Shape& shape, std::span<const reference::Wide> values, Device device);

/// The elements of a row-major tensor.
std::vector<reference::Wide> values_of(const Tensor& tensor);

}  // namespace ricci::test
