// Complex division and moduli as vector instructions.
#pragma once

#include <optional>
#include <span>

#include "codegen/cpu/llvm/value.hpp"

namespace ricci::cpu {

/// A complex `/`, `rcp` or `abs`; nothing for any other call. The plain formula serves each lane in which it can
/// neither overflow nor underflow, and the library the others. `count` and `limit` are as in `Elements`.
std::optional<Value> from_norm(Builder& builder, ir::Function function, DType type, std::span<const Value> arguments,
                               unsigned count, llvm::Value* limit);

}  // namespace ricci::cpu
