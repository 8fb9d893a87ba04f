#pragma once

#include <cstdint>

#include "ricci/dtype.hpp"

namespace ricci::ir {

enum class TypeClass : std::uint8_t { boolean, signed_integer, unsigned_integer, floating, complex };

TypeClass class_of(DType dtype);

/// The type of one part of a complex type; any other type is its own.
DType part_type(DType dtype);

/// The type that arithmetic on `dtype` is done in: f32 for the 16-bit floats, and else the type itself.
DType arithmetic_type(DType dtype);

}  // namespace ricci::ir
