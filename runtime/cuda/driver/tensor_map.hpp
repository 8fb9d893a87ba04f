#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codegen/implementation.hpp"
#include "runtime/recipe/runner.hpp"

namespace ricci::cuda {

/// Adds tensor maps to a record that holds `arguments` arguments.
void append_tensor_maps(runtime::ArgumentRecord& record, std::size_t arguments,
                        const std::vector<codegen::TensorMap>& maps, std::span<const std::int64_t> parameters);

}  // namespace ricci::cuda
