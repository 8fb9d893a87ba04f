#pragma once

#include <atomic>
#include <cstdint>

namespace ricci::runtime {

/// The running totals behind `cache_statistics`.
struct Counters {
  std::atomic<std::uint64_t> memory_hits = 0;
  std::atomic<std::uint64_t> disk_hits = 0;
  std::atomic<std::uint64_t> plans_built = 0;
  std::atomic<std::uint64_t> kernels_compiled = 0;
};

Counters& counters();

}  // namespace ricci::runtime
