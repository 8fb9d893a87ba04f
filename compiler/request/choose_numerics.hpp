#pragma once

#include <algorithm>
#include <set>

#include "compiler/ir/numerics.hpp"
#include "compiler/request/request.hpp"

namespace ricci::compiler {

/// The numerics for a program in which the user sees floats of these types. If bf16 is the only one, every f32 is just
/// how a bf16 is worked out, and may be rounded to one.
inline ir::Numerics choose_numerics(const std::set<DType>& float_types, const Request& request) {
  const bool is_all_bf16 = std::ranges::all_of(float_types, [](DType type) { return type == DType::bf16; });
  return {is_all_bf16 ? std::optional(DType::bf16) : std::nullopt, request.precision};
}

}  // namespace ricci::compiler
