#include "runtime/base/statistics.hpp"

#include <array>

#include "ricci/cache.hpp"

namespace ricci {
namespace {

std::array<runtime::Counters, 64> all_counters;

}  // namespace

runtime::Counters& runtime::counters() {
  static std::atomic<std::size_t> threads = 0;
  thread_local const std::size_t mine = threads++ % all_counters.size();
  return all_counters[mine];
}

CacheStatistics cache_statistics() {
  CacheStatistics totals;
  for (const runtime::Counters& part : all_counters) {
    totals.memory_hits += part.memory_hits;
    totals.disk_hits += part.disk_hits;
    totals.plans_built += part.plans_built;
    totals.kernels_compiled += part.kernels_compiled;
  }
  return totals;
}

}  // namespace ricci
