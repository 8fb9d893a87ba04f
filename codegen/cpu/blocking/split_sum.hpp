#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "codegen/bound_kernel.hpp"
#include "codegen/cpu/blocking/outline.hpp"

namespace ricci::cpu {

/// A long sum with few results, cut so that threads can share it. The first kernel stores the parts in scratch memory,
/// and the second combines them in a fixed order.
struct SplitSum {
  std::array<codegen::BoundKernel, 2> kernels{};
  std::int64_t scratch_bytes = 0;
};

/// Nothing if there is no such sum, or no room for its parts.
std::optional<SplitSum> split_sum(const blocking::Outline& outline, std::int64_t scratch_limit);

}  // namespace ricci::cpu
