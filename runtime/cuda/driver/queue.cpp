#include "runtime/cuda/driver/queue.hpp"

#include <atomic>
#include <exception>
#include <utility>

#include "runtime/cuda/driver/driver.hpp"

namespace ricci::cuda {
namespace {

std::uint64_t this_thread() {
  static std::atomic<std::uint64_t> count = 0;
  thread_local const std::uint64_t number = ++count;
  return number;
}

}  // namespace

Queue DeviceScope::queue(Stream stream) const {
  return {context_, stream.handle(), stream.handle() == CU_STREAM_PER_THREAD ? this_thread() : 0};
}

Queue Queue::within_reach() const { return thread == 0 || thread == this_thread() ? *this : Queue{context}; }

bool Queue::is_default() const {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

bool is_capturing(Queue queue) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().stream_is_capturing(queue.stream, &status), "use the stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool is_running(Queue queue) {
  const ContextScope scope(queue.context.handle);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = driver().stream_is_capturing(queue.stream, &status);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return false;
  check(result, "use the stream");
  return status == CU_STREAM_CAPTURE_STATUS_NONE;
}

std::optional<std::uint64_t> identify_capture(Queue queue) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
#if CUDA_VERSION >= 13000
  const CUresult result = driver().stream_get_capture(queue.stream, &status, &id, nullptr, nullptr, nullptr, nullptr);
#else
  const CUresult result = driver().stream_get_capture(queue.stream, &status, &id, nullptr, nullptr, nullptr);
#endif
  if (result != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return std::nullopt;
  return id;
}

std::uint64_t identify_stream(Queue queue) {
  unsigned long long id = 0;
  check(driver().stream_get_id(queue.stream, &id), "identify the stream");
  return id;
}

Event::Event(Queue queue, CUevent_flags flags) : Event(queue.context) {
  const ContextScope scope(context_.handle);
  check(driver().event_create(&handle_, flags), "make an event");
  check(driver().event_record(handle_, queue.stream), "record an event");
}

Event::Event(Event&& other) noexcept : context_(other.context_), handle_(std::exchange(other.handle_, nullptr)) {}

Event& Event::operator=(Event&& other) noexcept {
  std::swap(context_, other.context_);
  std::swap(handle_, other.handle_);
  return *this;
}

Event::~Event() {
  try {
    if (handle_ != nullptr && is_alive(context_)) driver().event_destroy(handle_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The driver has shut down, or is the parent process's.
  }
}

void Event::hold_up(Queue queue) const {
  if (context_ != queue.context && !is_alive(context_)) return;  // Its work ended with its context.
  const ContextScope scope(queue.context.handle);
  check(driver().stream_wait_event(queue.stream, handle_, CU_EVENT_WAIT_DEFAULT), "wait for an event");
}

}  // namespace ricci::cuda
