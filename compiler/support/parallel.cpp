#include "compiler/support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace ricci {

std::size_t count_cores() {
  cpu_set_t allowed;
  const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return is_known ? CPU_COUNT(&allowed) : std::max(std::thread::hardware_concurrency(), 1U);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  const std::size_t cores = count_cores();
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;  // The others start nothing more.
      throw;
    }
  };
  std::vector<std::future<void>> workers;  // Their destructors wait, so no worker outlives this call.
  for (std::size_t thread = 1; thread < std::min(count, cores); ++thread) workers.push_back(std::async(work));
  work();
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace ricci
