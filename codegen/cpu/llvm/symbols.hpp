// What kernels call outside themselves. runtime/cpu/kernels/ defines it. Stored kernels depend on these names and
// forms, so a change to one needs a new name.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "compiler/ir/function.hpp"
#include "ricci/dtype.hpp"

namespace ricci::cpu {

/// A `bool()`.
inline constexpr const char* interrupt_symbol = "ricci_is_interrupted";

/// Works in place on rows of `lanes` numbers: one row for each part of each argument. The parts of the result replace
/// the first rows.
using LibraryFunction = void(void* rows, std::int32_t lanes);

inline std::string library_symbol(ir::Function function, DType type) {
  return fmt::format("ricci_{}_{}", ir::name_of(function), to_string(type));
}

}  // namespace ricci::cpu
