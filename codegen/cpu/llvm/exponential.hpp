#pragma once

#include "codegen/cpu/llvm/value.hpp"

namespace ricci::cpu {

/// `exp`, `sigmoid`, `swish` or `tanh` of a vector of floats, as vector instructions.
llvm::Value* from_exponential(Builder& builder, ir::Function function, llvm::Value* x);

}  // namespace ricci::cpu
