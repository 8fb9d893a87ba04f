#pragma once

#include <llvm/IR/Module.h>

#include <string_view>

#include "codegen/cpu/llvm/value.hpp"
#include "codegen/cpu/nest/graph.hpp"
#include "codegen/cpu/nest/schedule.hpp"

namespace ricci::cpu {

/// Adds `void name(void* const* arguments, int64_t task, void* local)`, with an empty first block.
llvm::Function* add_function(llvm::Module& unit, std::string_view name);

/// Adds the kernel's loop nest as such a function. It has explicit vectors and keeps its totals in registers, so it
/// goes to LLVM's code generator with no optimiser in between.
llvm::Function* emit(llvm::Module& unit, std::string_view name, const Graph& graph, const Schedule& schedule,
                     const Target& target);

}  // namespace ricci::cpu
