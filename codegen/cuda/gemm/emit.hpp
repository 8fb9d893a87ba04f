#pragma once

#include <cstdint>

#include "codegen/cuda/gemm/schedule.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda::gemm {

/// The routine that packs the right factor into the scratch memory at `packed`.
codegen::Routine emit_pack(const Nest& nest, const Schedule& schedule, std::int64_t packed);

codegen::Routine emit_product(const Nest& nest, const Schedule& schedule, std::int64_t packed, const Target& target);

}  // namespace ricci::cuda::gemm
