#pragma once

#include <llvm/IR/Module.h>

#include <string_view>

#include "codegen/cpu/blocking/phases.hpp"

namespace ricci::cpu::blocking {

/// Adds a function for each phase, and the one called `name`, which runs them on a task's share of the cache tiles.
void emit(llvm::Module& unit, std::string_view name, const ir::Kernel& kernel, const CacheTiles& cache_tiles,
          const Target& target);

}  // namespace ricci::cpu::blocking
