#pragma once

#include <cstdint>

#include "codegen/cuda/gemm/schedule.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda::gemm {

/// Where the packed factors lie in scratch memory.
struct Packed {
  std::int64_t left = 0;
  std::int64_t right = 0;
};

/// The routine that packs a factor into the scratch memory at `packed`.
codegen::Routine emit_pack(const Nest& nest, const Schedule& schedule, const Packing& packing, std::int64_t packed);

codegen::Routine emit_product(const Nest& nest, const Schedule& schedule, Packed packed, const Target& target);

}  // namespace ricci::cuda::gemm
