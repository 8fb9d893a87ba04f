#include "runtime/cpu/tasks.hpp"

#include <atomic>

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/per_thread.hpp"

namespace ricci::cpu {
namespace {

struct LocalMemory : runtime::KeptBlock {};

/// Small pages would fall on the L2 cache's sets unevenly, so more than this takes a huge one.
constexpr std::int64_t most_bytes_on_small_pages = 128 << 10;

/// False if the thread could not have its local memory.
bool run_task(Entry* entry, std::span<void* const> arguments, std::int64_t task, std::int64_t local_bytes) {
  if (local_bytes > most_bytes_on_small_pages) local_bytes = round_up(local_bytes, runtime::huge_page_bytes);
  void* local = local_bytes > 0 ? runtime::per_thread<LocalMemory>().at_least(local_bytes) : nullptr;
  if (local_bytes > 0 && local == nullptr) return false;
  entry(arguments.data(), task, local);
  return true;
}

}  // namespace

void run_tasks(Entry* entry, std::span<void* const> arguments, const codegen::Geometry& geometry, int threads) {
  std::atomic<bool> has_run = true;
  const auto share_tasks = [&] {
#pragma omp for schedule(guided) nowait
    for (std::int64_t task = 0; task < geometry.blocks; ++task) {
      if (!run_task(entry, arguments, task, geometry.shared_bytes)) has_run = false;
    }
  };
  // NOLINTBEGIN(bugprone-branch-clone): the pragmas differ.
  if (geometry.blocks == 1) {
    if (!run_task(entry, arguments, 0, geometry.shared_bytes)) has_run = false;
  } else if (threads > 0) {
#pragma omp parallel num_threads(threads)
    share_tasks();
  } else {
#pragma omp parallel
    share_tasks();
  }
  // NOLINTEND(bugprone-branch-clone)
  if (!has_run) fail(ErrorKind::memory, "the CPU has too little free memory for {} bytes", geometry.shared_bytes);
}

}  // namespace ricci::cpu
