// Guesses at the cycles of a box's instructions, from the lengths of its loops. Choosing tiles would tell better, but a
// search cannot afford that for each box.
#pragma once

#include "codegen/cpu/box/flow.hpp"

namespace ricci::cpu::box {

double core_instructions(const Flow& flow, const PerAxis& box);

/// To move an operand's part of a box to or from local memory, where it has its axes in this order.
double copy_instructions(const Flow& flow, const Operand& operand, const AxisList& order, const PerAxis& box);

}  // namespace ricci::cpu::box
