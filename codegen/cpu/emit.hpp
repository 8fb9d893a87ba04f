#pragma once

#include <string>
#include <string_view>

#include "codegen/cpu/graph.hpp"
#include "codegen/cpu/schedule.hpp"

namespace ricci::cpu {

/// The kernel's loop nest as one function in LLVM IR. It has explicit vectors and keeps its totals in registers, so it
/// goes to LLVM's code generator with no optimiser in between.
std::string emit(const Graph& graph, const Schedule& schedule, std::string_view name);

}  // namespace ricci::cpu
