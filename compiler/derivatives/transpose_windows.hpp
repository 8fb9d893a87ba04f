#pragma once

#include <optional>
#include <span>

#include "compiler/ir/rewrite.hpp"

namespace ricci::derivatives {

/// The gradient of a convolution by the tensor that `read` slides over, as another convolution. Its terms are the
/// products of two `factors`, one of which is read backwards and padded with zeros. The definition gains the axes of
/// the result. With a stride, each phase of the result has its own taps, and the part only interleaves a temporary that
/// holds the phases. Nothing if most of the terms would be padding.
std::optional<ir::Part> transpose_windows(ir::Program& program, ir::Definition& definition, const ir::Load& read,
                                          std::span<const ir::Scalar> factors);

}  // namespace ricci::derivatives
