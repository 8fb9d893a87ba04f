// What is known of the host without loading LLVM.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "compiler/lower_expression.hpp"
#include "ricci/dtype.hpp"

namespace ricci::cpu {

inline constexpr std::string_view target_name = "cpu";

/// The maker's name for the processor: "AMD EPYC 9654 96-Core Processor".
std::string host_name();

/// A set of instructions that shape-free kernels are made for, and that is a target of its own.
struct Level {
  const char* name;  ///< As LLVM knows it.
  std::int64_t vector_bytes;
  std::int64_t vector_registers;
};

#ifdef __x86_64__
inline constexpr std::array<Level, 3> levels = {{{"x86-64", 16, 16}, {"x86-64-v3", 32, 16}, {"x86-64-v4", 64, 32}}};
#else
inline constexpr std::array<Level, 1> levels = {{{"generic", 16, 32}}};
#endif

/// The last of them that this processor has.
const Level& host_level();

/// Null for any other name.
const Level* level_named(std::string_view name);

/// All that the machine has, whichever of them this process may use.
inline std::int64_t online_cores() { return std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L); }

/// The bytes that this process can have: the host's physical memory, or what its cgroups allow if that is less.
std::int64_t total_memory();

/// The rates that the order of contraction is chosen by. They are those of a typical host, so that the order, and with
/// it the rounding, does not depend on the number of cores.
compiler::CostModel cost_model();

}  // namespace ricci::cpu
