#pragma once

#include "codegen/cpu/nest/target.hpp"
#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

/// Routines whose source is LLVM IR for `void name(void* const* arguments, int64_t task, void* local)`. The last points
/// to `Geometry::shared_bytes` bytes that the thread has to itself, aligned to a cache line. They call no code but the
/// maths libraries of library.hpp and libmvec.hpp, the question of polling.hpp, `ricci_unfold` if they have
/// folds, and what LLVM itself calls.
codegen::Implementation generate(const ir::Kernel& kernel, const Settings& settings);

}  // namespace ricci::cpu
