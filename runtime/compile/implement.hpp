#pragma once

#include <vector>

#include "codegen/implementation.hpp"
#include "runtime/compile/build.hpp"

namespace ricci::runtime {

/// The cost model's choice for each step. Equal steps share one, and they are worked out in parallel. Where many
/// kernels would have to be compiled, tiny steps share generic ones, which take their extents and strides as arguments.
std::vector<codegen::Implementation> implement(const Draft& draft, const Problem& problem);

}  // namespace ricci::runtime
