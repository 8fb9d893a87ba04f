// Operands whose values are part of the plan, such as tables of coefficients that are mostly zero.
#pragma once

#include "ricci/spec.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// A read-only copy of a tensor, whose spec has its nonzeros. A sum of products that it is a factor of leaves out its
/// zeros, so they turn no infinity into a NaN. If it is large, dense or not finite, the copy is an ordinary operand, as
/// is any view of it. Waits for the work on the device.
Tensor constant(const Tensor& values);

/// The constant that a spec with nonzeros describes.
Tensor constant(const Spec& spec, Device device);

}  // namespace ricci
#pragma GCC visibility pop
