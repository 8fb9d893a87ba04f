#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

/// What the scheduler knows of a processor. LLVM can compile any schedule for any of them.
struct Target {
  std::int64_t vector_bytes = 16;
  std::int64_t vector_registers = 16;
  std::int64_t cores = 1;
  bool has_any_cores = false;        ///< Then that number is only a typical one.
  std::int64_t l1_bytes = 32 << 10;  ///< Of data, for each core, as is the next.
  std::int64_t l2_bytes = 512 << 10;

  /// The least that is worth giving to another thread: several times what it takes to wake one.
  double task_cycles = 3e4;

  /// Whether kernels may call glibc's vector functions of this width.
  bool has_libmvec = false;

  /// Whether one instruction can load or store some of a vector's lanes, as in AVX2 and AVX-512.
  bool has_masks() const { return vector_bytes >= 32; }
};

struct Settings {
  Target target{};
  std::int64_t scratch_limit = 0;

  /// Which of the ways that are weighed to take, counting from the fastest and then round again.
  std::size_t rank = 0;
  std::string symbol_suffix{};  ///< For routines that are to be linked side by side.

  std::optional<ir::AxisId> vector_axis{};  ///< If set, the vectors of cache tiles lie along it.
};

inline constexpr std::int64_t line_bytes = 64;

}  // namespace ricci::cpu
