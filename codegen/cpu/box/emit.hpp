#pragma once

#include <llvm/IR/Module.h>

#include <string_view>

#include "codegen/cpu/box/phases.hpp"

namespace ricci::cpu::box {

/// Adds a function for each phase, and the one called `name`, which runs them on a task's share of the boxes.
void emit(llvm::Module& unit, std::string_view name, const ir::Kernel& kernel, const Boxes& boxes,
          const Target& target);

}  // namespace ricci::cpu::box
