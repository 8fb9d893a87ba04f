// Guesses at the cycles of a cache tile's instructions, from the lengths of its loops. Choosing tiles would tell
// better, but a search cannot afford that for each cache tile.
#pragma once

#include "codegen/cpu/blocking/flow.hpp"

namespace ricci::cpu::blocking {

double core_instructions(const Flow& flow, const PerAxis& cache_tile);

/// To move an operand's part of a cache tile to or from local memory, where it has its axes in this order.
double copy_instructions(const Flow& flow, const Operand& operand, const AxisList& order, const PerAxis& cache_tile);

}  // namespace ricci::cpu::blocking
