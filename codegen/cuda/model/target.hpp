#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "compiler/pipeline.hpp"
#include "ricci/dtype.hpp"

namespace ricci::cuda {

/// What the schedulers know of an architecture. The rates and the count of multiprocessors are those of its flagship
/// card, so that a plan depends on the target's name alone.
struct Target {
  std::string name{};  ///< As NVRTC spells it: "sm_90a".
  bool has_wgmma = false;
  int multiprocessors = 0;
  int shared_bytes = 0;   ///< The most that one block may have.
  int unified_bytes = 0;  ///< Of shared memory and the L1 cache together.
  int warps = 0;          ///< The most on one multiprocessor.
  double mma_error = 0;   ///< The most that one mma.sync on tf32 loses, in units of 2^-23 of its largest term.
  double clock_hertz = 0;
  double memory_bytes_per_second = 0;
  double cache_bytes_per_second = 0;
  double cache_bytes = 0;
  double tf32_flops_per_second = 0;     ///< Through mma.sync.
  double f64_flops_per_second = 0;      ///< Without tensor cores.
  double f64_mma_flops_per_second = 0;  ///< With them; 0 if they gain nothing.
  int f64_mma_rows = 0;                 ///< Of the largest such instruction.
};

struct Settings {
  Target target{};
  std::int64_t scratch_limit = INT64_MAX;  ///< In bytes. Some implementation always needs none.
  std::int64_t scratch_start = 0;          ///< Other routines have taken so much of that.

  std::int64_t scratch_left() const { return scratch_limit - scratch_start; }
};

/// Reads "sm_80", "sm_90a" and so on. Throws for other text and for architectures before sm_80.
Target parse_target(std::string_view name);

/// The name of the best target for a card of this compute capability.
std::string target_name(int major, int minor);

/// In f32, without the tensor cores.
double plain_flops_per_second(const Target& target);

/// The rates that the order of contraction is chosen by.
compiler::Rates rates_of(const Target& target, DType type);

}  // namespace ricci::cuda
