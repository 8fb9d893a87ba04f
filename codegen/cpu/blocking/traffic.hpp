// What a cache tile waits for memory, in the cycles of one core.
#pragma once

#include "codegen/cpu/blocking/flow.hpp"

namespace ricci::cpu::blocking {

/// To read or write an operand's part of a cache tile in the order of its addresses.
double memory_cycles(const Flow& flow, const Operand& operand, const PerAxis& cache_tile);

/// The same for the core, which goes through memory a tile at a time.
double direct_cycles(const Flow& flow, const Operand& operand, const PerAxis& cache_tile);

/// To go once through all the operands of a kernel, in the order of their addresses.
double streaming_cycles(const ir::Kernel& kernel, const Target& target);

/// Local memory that outgrows the L2 cache is written to the next level, or read back from it.
double spill_cycles(const Flow& flow, double bytes);

/// Whether the lines that a tile reads along the sum fall on few sets of the caches, and so evict each other.
bool is_crowded(const Flow& flow, const Operand& operand, const PerAxis& cache_tile);

/// The core keeps a panel of the factor that its vectors come from in the L1 cache, and sweeps the other past it from
/// the L2 cache. This is how much longer it takes because they do not stay there.
double slowdown_by_caches(const Flow& flow, const PerAxis& cache_tile);

}  // namespace ricci::cpu::blocking
