#pragma once

#include <cstdint>
#include <functional>

#include "codegen/cuda/nest/nest.hpp"

namespace ricci::cuda::relay {

/// Adds the routine of a kernel that writes `bytes` of new scratch memory, given their offset, and returns that.
using AddHelper = std::function<std::int64_t(std::int64_t bytes, const std::function<BoundKernel(std::int64_t)>&)>;

/// The nest with each factor that may be rounded to f16, and is worked out from memory, so rounded. To keep its range,
/// a helper first finds a power of two for each of its lines. That multiplies the line's scores, or its weights.
Nest with_scaled_factors(const Nest& nest, const AddHelper& add_helper);

}  // namespace ricci::cuda::relay
