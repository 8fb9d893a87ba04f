// What the scalar functions cost on a CPU.
#pragma once

#include <set>

#include "codegen/cpu/nest/graph.hpp"
#include "codegen/cpu/nest/target.hpp"

namespace ricci::cpu {

/// Whether the function is called for one element at a time.
bool is_scalar_call(ir::Function function, DType type, const Target& target);

/// All such functions of a kernel.
std::set<ir::Function> scalar_calls_in(const Graph& graph, const Target& target);

/// The simple instructions that take as long as the function does, on one register of each part.
double instructions_in(ir::Function function, DType type, const Target& target);

}  // namespace ricci::cpu
