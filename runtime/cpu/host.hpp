// What is known of the host without loading LLVM.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "compiler/lower_expression.hpp"
#include "ricci/dtype.hpp"

namespace ricci::cpu {

inline constexpr std::string_view target_name = "cpu";

/// The maker's name for the processor: "AMD EPYC 9654 96-Core Processor".
std::string host_name();

/// The bytes that this process can have: the host's physical memory, or what its cgroups allow if that is less.
std::int64_t total_memory();

/// The rates that the order of contraction is chosen by. They are those of a typical host, so that the order, and with
/// it the rounding, does not depend on the number of cores.
compiler::CostModel cost_model();

}  // namespace ricci::cpu
