#pragma once

#include <cstddef>

#include "compiler/ir/types.hpp"

namespace ricci::cpu {

/// The vectors that a value is held in: two for a complex type, and else one.
inline std::size_t part_count(DType type) { return ir::class_of(type) == ir::TypeClass::complex ? 2 : 1; }

}  // namespace ricci::cpu
