// A simulation of bank conflicts.
#pragma once

#include <cstdint>
#include <span>

#include "codegen/cuda/nest/walk.hpp"

namespace ricci::cuda {

inline constexpr std::int64_t bank_bytes = 4;

/// What all the banks of shared memory serve in one cycle.
inline constexpr std::int64_t wavefront_bytes = 128;

/// The cycles to serve lanes that go together, given where each one's access lies, counted in units of `unit_bytes`,
/// which is a power of two. Lanes that ask for the same unit share it.
int serving_cycles(std::span<const std::int64_t> units, std::int64_t unit_bytes);

/// The cycles for a whole warp to access `bytes` at each of its points of a walk.
double bank_cycles(const Walk& lanes, const PerAxis& strides, std::int64_t element_bytes, std::int64_t bytes,
                   bool is_load);

}  // namespace ricci::cuda
