#pragma once

#include "codegen/cuda/families/gemm/schedule.hpp"

namespace ricci::cuda::gemm {

double pack_seconds(const Nest& nest, const Schedule& schedule, const Packing& packing, const Target& target);

double product_seconds(const Nest& nest, const Schedule& schedule, const Target& target);

}  // namespace ricci::cuda::gemm
