#include "runtime/cuda/driver/block.hpp"

#include <atomic>
#include <list>
#include <mutex>
#include <utility>

#include "compiler/support/fail.hpp"
#include "runtime/cuda/driver/driver.hpp"
#include "runtime/cuda/driver/thread_end.hpp"
#include "runtime/cuda/driver/waits.hpp"

namespace ricci::cuda {
namespace {

struct Dropped {
  Block block;
  std::vector<Event> uses;
  Moment moment;
};

struct SetAside {
  std::atomic<bool> has_any = false;
  std::mutex mutex;
  std::list<Dropped> blocks;
};

SetAside& set_aside() {
  static auto& instance = *new SetAside;  // Outlives the user's static objects.
  return instance;
}

/// Nothing if there is too little.
std::optional<CUdeviceptr> try_to_allocate(int device, std::size_t bytes, Queue queue) {
  CUmemoryPool pool = memory_pool(device);
  if (pool == nullptr && is_capturing(queue)) {
    fail(ErrorKind::argument,
         "cuda:{} has no memory pools, so nothing can be allocated in a capture: pass the outputs and the workspace",
         device);
  }
  const RelaxedScope scope;
  CUdeviceptr address = 0;
  const CUresult result = pool != nullptr ? driver().allocate_from_pool(&address, bytes, pool, queue.stream)
                                          : driver().allocate(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    if (pool != nullptr) driver().pool_trim(pool, 0);  // Else it may keep all that it gathered on the way to failing.
    return std::nullopt;
  }
  check(result, "allocate memory");
  return address;
}

void free_after(const Block& block, const std::vector<Event>& uses, Queue queue) {
  const ContextScope scope(queue.context.handle);
  for (const Event& use : uses) use.hold_up(queue);
  free_memory(block.device, block.address, queue);
}

bool can_free_at_home(const Block& block) {
  const Queue home = block.home.within_reach();
  if (!is_alive(home.context)) return false;
  const ContextScope scope(home.context.handle);
  return is_running(home) || (block.capture && block.capture == identify_capture(home));
}

/// A queue that is ordered after the block's home, if one is known. The caller may have destroyed the home since, so
/// its handle is used only if `at_hand`, which the caller has just passed, proves to be that stream.
std::optional<Queue> queue_to_free(const Dropped& dropped, Queue at_hand) {
  const Queue home = dropped.block.home;
  if (has_finished(home.context, dropped.moment) || !is_alive(home.context)) return at_hand;
  if (home.is_default()) return is_running(home.within_reach()) ? std::optional(home.within_reach()) : std::nullopt;
  if (home == at_hand && dropped.block.stream_id == identify_stream(at_hand)) return at_hand;
  return std::nullopt;
}

/// Without a pool, memory belongs to its context.
bool has_gone(const Block& block) { return memory_pool(block.device) == nullptr && !is_alive(block.home.context); }

}  // namespace

CUdeviceptr allocate_memory(int device, std::size_t bytes, Queue queue) {
  std::optional<CUdeviceptr> address = try_to_allocate(device, bytes, queue);
  if (!address && set_aside().has_any && is_running(queue)) {
    wait_for(queue.context);
    free_set_aside(device, queue);
    address = try_to_allocate(device, bytes, queue);
  }
  finish_before_thread_ends(queue);
  if (!address) fail(ErrorKind::memory, "cuda:{} has too little free memory for {} bytes", device, bytes);
  return *address;
}

void free_memory(int device, CUdeviceptr address, Queue queue) {
  const RelaxedScope scope;
  if (memory_pool(device) != nullptr) {
    check(driver().free_in_order(address, queue.stream), "free memory");
    finish_before_thread_ends(queue);
  } else {
    wait_for(queue);
    check(driver().free(address), "free memory");
  }
}

Block allocate_block(int device, std::size_t bytes, Queue home) {
  free_set_aside(device, home);
  Block block{.device = device, .home = home};
  if (is_capturing(home)) {
    block.capture = identify_capture(home);
  } else if (!home.is_default()) {
    const RelaxedScope scope;
    block.stream_id = identify_stream(home);
  }
  block.address = allocate_memory(device, bytes, home);
  return block;
}

void release(const Block& block, std::vector<Event> uses) {
  if (can_free_at_home(block)) {
    free_after(block, uses, block.home.within_reach());
    return;
  }
  const std::scoped_lock lock(set_aside().mutex);
  set_aside().blocks.push_back({block, std::move(uses), present_moment()});
  set_aside().has_any = true;
}

void free_set_aside(int device, Queue queue) {
  if (!set_aside().has_any || !is_running(queue)) return;
  const RelaxedScope scope;
  const std::scoped_lock lock(set_aside().mutex);
  std::list<Dropped>& blocks = set_aside().blocks;
  for (auto next = blocks.begin(); next != blocks.end();) {
    const auto entry = next++;
    const std::optional<Queue> place = entry->block.device == device ? queue_to_free(*entry, queue) : std::nullopt;
    if (!place) continue;
    const Dropped dropped = std::move(*entry);
    blocks.erase(entry);
    try {
      if (!has_gone(dropped.block)) free_after(dropped.block, dropped.uses, *place);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // It is no mistake of this call's. A graph's memory, for one, is not there to free until the graph has run.
    }
  }
  set_aside().has_any = !blocks.empty();
}

}  // namespace ricci::cuda
