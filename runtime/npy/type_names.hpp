// What NumPy calls Ricci's types. None of these names has a mark of byte order.
#pragma once

#include <optional>
#include <string_view>

#include "ricci/dtype.hpp"

namespace ricci::npy {

/// The type of any name or code that `numpy.dtype` takes for it on 64-bit Linux, such as "f4", "f" or "float32".
std::optional<DType> find_type(std::string_view name);

/// What `numpy.save` writes, such as "f4". NumPy has no bf16 and no 8-bit floats.
std::string_view code_of(DType dtype);

}  // namespace ricci::npy
