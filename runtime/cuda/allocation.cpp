#include "runtime/cuda/allocation.hpp"

#include <algorithm>

#include "compiler/support/fail.hpp"
#include "runtime/cuda/driver.hpp"

namespace ricci::cuda {

CUdeviceptr allocate_from_pool(int device, std::size_t bytes, Queue queue) {
  const ContextScope scope(queue.context);
  CUdeviceptr address = 0;
  const CUresult result = driver().allocate_from_pool(&address, bytes, memory_pool(device), queue.stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    driver().pool_trim(memory_pool(device), 0);  // Else it may keep all that it gathered on the way to failing.
    fail(ErrorKind::memory, "cuda:{} has too little free memory for {} bytes", device, bytes);
  }
  check(result, "allocate memory");
  return address;
}

Allocation::Allocation(int device, std::int64_t bytes, Queue home)
    : home_(home), address_(allocate_from_pool(device, bytes, home)) {}

Allocation::~Allocation() {
  try {
    const ContextScope scope(home_.context);
    wait_for_readers();
    driver().free(address_, home_.stream);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The driver has shut down or the context has failed, and the memory has gone with it.
  }
}

void Allocation::begin(Use use, Queue queue) {
  const bool follows_readers = use == Use::write && has_readers_;
  if ((queue == home_ && !follows_readers) || is_capturing(queue)) return;
  if (follows_readers) wait_for_readers();
  if (queue != home_) wait(queue, record(home_));
}

void Allocation::end(Use use, Queue queue) {
  if (queue == home_ || is_capturing(queue)) return;
  if (use == Use::write) {
    wait(home_, record(queue));
  } else {
    note_reader(queue);
  }
}

void Allocation::EventDeleter::operator()(CUevent event) const { driver().event_destroy(event); }

Allocation::Event Allocation::record(Queue queue) {
  const ContextScope scope(queue.context);
  CUevent handle = nullptr;
  check(driver().event_create(&handle, CU_EVENT_DISABLE_TIMING), "make an event");
  Event event(handle);
  check(driver().event_record(handle, queue.stream), "record an event");
  return event;
}

void Allocation::wait(Queue queue, const Event& event) {
  const ContextScope scope(queue.context);
  check(driver().stream_wait_event(queue.stream, event.get(), CU_EVENT_WAIT_DEFAULT), "wait for an event");
}

void Allocation::note_reader(Queue queue) {
  const std::scoped_lock lock(mutex_);
  const auto earlier = std::ranges::find(readers_, queue, &Reader::queue);
  if (earlier == readers_.end()) {
    readers_.push_back({queue, record(queue)});
  } else {
    wait(queue, earlier->done);  // The handle may have passed to a new stream, or be that of per-thread streams.
    earlier->done = record(queue);
  }
  has_readers_ = true;
}

void Allocation::wait_for_readers() {
  const std::scoped_lock lock(mutex_);
  for (const Reader& reader : readers_) wait(home_, reader.done);
  readers_.clear();
  has_readers_ = false;
}

}  // namespace ricci::cuda
