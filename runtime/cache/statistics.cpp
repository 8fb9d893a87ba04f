#include "runtime/cache/statistics.hpp"

#include "ricci/plan.hpp"

namespace ricci {

runtime::Counters& runtime::counters() {
  static Counters totals;
  return totals;
}

CacheStatistics cache_statistics() {
  const runtime::Counters& totals = runtime::counters();
  return {totals.memory_hits, totals.disk_hits, totals.plans_built, totals.kernels_compiled};
}

}  // namespace ricci
