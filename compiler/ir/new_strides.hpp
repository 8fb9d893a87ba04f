#pragma once

#include <span>

#include "ricci/layout.hpp"
#include "ricci/spec.hpp"

namespace ricci::ir {

/// Those of a new, dense result. They are empty if it is row-major.
Strides new_strides(Layout layout, const Shape& shape, std::span<const Spec> operands);

}  // namespace ricci::ir
