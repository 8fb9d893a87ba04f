#pragma once

#include <cstdint>
#include <optional>

#include "codegen/cuda/families/gemm/schedule.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda::gemm {

/// Where a packed factor lies in scratch memory and, if it is scaled, the largest magnitude in each of its lines.
struct Packed {
  std::int64_t pieces = 0;
  std::optional<std::int64_t> peaks{};
};

codegen::Routine emit_pack(const Nest& nest, const Schedule& schedule, const Packing& packing, Packed packed);

codegen::Routine emit_product(const Nest& nest, const Schedule& schedule, Packed left, Packed right,
                              const Target& target);

}  // namespace ricci::cuda::gemm
