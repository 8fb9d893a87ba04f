// Calls from a kernel to the functions that are too long to emit. runtime/cpu/llvm/library.cpp defines them.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "codegen/cpu/llvm/value.hpp"

namespace ricci::cpu {

/// Works in place on rows of `lanes` numbers: one row for each part of each argument. The parts of the result replace
/// the first rows. Stored kernels depend on this form and on the symbols, so a change to either needs new symbols.
using LibraryFunction = void(void* rows, std::int32_t lanes);

std::string library_symbol(ir::Function function, DType type);

Value call_library(Builder& builder, ir::Function function, DType type, std::span<const Value> arguments);

}  // namespace ricci::cpu
