// Calls from a kernel to the functions that are too long to emit.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "codegen/cpu/llvm/value.hpp"

namespace ricci::cpu {

/// A call that is seldom made leaves the registers as they are, so that the loop around it spills nothing for its sake.
enum class Use : std::uint8_t { always, seldom };

Value call_library(Builder& builder, ir::Function function, DType type, std::span<const Value> arguments,
                   Use use = Use::always);

}  // namespace ricci::cpu
