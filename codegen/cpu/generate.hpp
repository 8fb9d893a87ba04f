#pragma once

#include "codegen/cpu/target.hpp"
#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

/// Routines whose source is LLVM IR for `void name(void* const* arguments, int64_t task)`. They call no code but the
/// maths library of library.hpp and what LLVM itself calls.
codegen::Implementation generate(ir::Kernel kernel, const Target& target);

}  // namespace ricci::cpu
