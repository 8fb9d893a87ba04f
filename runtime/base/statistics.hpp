#pragma once

#include <atomic>
#include <cstdint>

namespace ricci::runtime {

/// Running totals behind `cache_statistics`, on a cache line of their own.
struct alignas(64) Counters {
  std::atomic<std::uint64_t> memory_hits = 0;
  std::atomic<std::uint64_t> disk_hits = 0;
  std::atomic<std::uint64_t> plans_built = 0;
  std::atomic<std::uint64_t> kernels_compiled = 0;
};

/// The set that this thread adds to. There are many, so that warm calls on different threads do not contend for one.
Counters& counters();

}  // namespace ricci::runtime
