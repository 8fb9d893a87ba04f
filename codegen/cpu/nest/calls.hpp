// What the scalar functions cost on a CPU.
#pragma once

#include <set>

#include "codegen/cpu/nest/graph.hpp"
#include "codegen/cpu/nest/target.hpp"

namespace ricci::cpu {

/// For one register of each part, in simple instructions that would take as long.
double instructions_in(ir::Function function, DType type, const Target& target);

/// The functions that a kernel calls for one element at a time.
std::set<ir::Function> scalar_calls_in(const Graph& graph, const Target& target);

}  // namespace ricci::cpu
