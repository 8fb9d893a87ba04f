// Calls from a kernel to the functions that are too long to emit.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "codegen/cpu/llvm/value.hpp"

namespace ricci::cpu {

Value call_library(Builder& builder, ir::Function function, DType type, std::span<const Value> arguments);

}  // namespace ricci::cpu
