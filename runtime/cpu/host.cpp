#include "runtime/cpu/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>

#include "compiler/ir/types.hpp"
#include "runtime/cpu/cgroups.hpp"

namespace ricci::cpu {

std::string host_name() {
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";  // Linux names no model on Arm.
}

const Level& host_level() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) return levels[2];
  if (__builtin_cpu_supports("x86-64-v3")) return levels[1];
#endif
  return levels[0];
}

const Level* level_named(std::string_view name) {
  const auto* found = std::ranges::find(levels, name, [](const Level& level) { return std::string_view(level.name); });
  return found != levels.end() ? found : nullptr;
}

std::int64_t total_memory() {
  // Read once, since it is in the key of a plan. A guarded static would hang a child that is forked meanwhile.
  static constinit std::atomic<std::int64_t> bytes = 0;
  if (bytes == 0) {
    bytes = std::min(std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE), cgroup_memory_limit());
  }
  return bytes;
}

compiler::CostModel cost_model() {
  const auto rates_for = [](DType type, Precision) {
    constexpr double operand_bytes_per_second = 8e11;  // A vector holds fewer elements of a wider type.
    const auto part_bytes = static_cast<double>(size_of(ir::part_type(ir::arithmetic_type(type))));
    const double flops_per_second = operand_bytes_per_second / part_bytes;
    // Only a product fuses two operations into one instruction.
    return compiler::Rates{.flops_per_second = flops_per_second,
                           .bytes_per_second = 4e10,
                           .launch_seconds = 1e-7,
                           .operations_per_second = flops_per_second / 2};
  };
  // Threads share out rows, but never one row.
  return {.rates_for = rates_for, .busy_rows = 8, .packs_factors = true, .hiding_bytes = 16e6};
}

}  // namespace ricci::cpu
