#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "compiler/ir/types.hpp"

namespace ricci::cpu {

/// The vectors that a value is held in: two for a complex type, and else one.
inline std::size_t part_count(DType type) { return ir::class_of(type) == ir::TypeClass::complex ? 2 : 1; }

/// The most neighbouring elements that are transposed in registers together.
inline std::int64_t most_neighbours(DType type) {
  return static_cast<std::int64_t>(std::min<std::size_t>(16 / size_of(type), 4));
}

}  // namespace ricci::cpu
