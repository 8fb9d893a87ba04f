#include <chrono>
#include <utility>

#include "tests/emulator/calls/calls.hpp"
#include "tests/emulator/calls/state.hpp"

namespace ricci::emulator {
namespace {

thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUevent_st& alive(CUevent event) {
  require(event->context_id == event->context->id, CUDA_ERROR_INVALID_HANDLE, "the event has ended");
  return *event;
}

}  // namespace

void check_safety(CUstream stream) {
  if (capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED || current().streams.capture_of(stream) != 0) return;
  current().streams.forbid_captures("this call is unsafe during a capture");
}

void add_ordering_calls(cuda::Driver& table) {
  table.context_synchronize = call([] { current().streams.synchronize(); });
  table.stream_synchronize = call([](CUstream stream) {
    check_safety(stream);
    current().streams.synchronize(stream);
  });
  table.stream_query = table.stream_synchronize;
  table.stream_get_id = call([](CUstream stream, unsigned long long* id) { *id = current().streams.id_of(stream); });
  table.stream_wait_event =
      call([](CUstream stream, CUevent event, unsigned) { current().streams.wait(stream, alive(event).mark); });
  table.stream_is_capturing = call([](CUstream stream, CUstreamCaptureStatus* status) {
    *status =
        current().streams.capture_of(stream) != 0 ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
  table.stream_get_capture = call([](CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, auto...) {
    *id = current().streams.capture_of(stream);
    *status = *id != 0 ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
  table.exchange_capture_mode = call([](CUstreamCaptureMode* mode) { std::swap(*mode, capture_mode); });
  table.event_create = call([](CUevent* event, unsigned flags) {
    CUctx_st& context = current();
    *event = &state().events.emplace_back(CUevent_st{&context, context.id, (flags & CU_EVENT_DISABLE_TIMING) == 0});
  });
  table.event_record = call([](CUevent event, CUstream stream) {
    alive(event).mark = current().streams.record(stream);
    if (event->keeps_time) event->time = std::chrono::steady_clock::now();
  });
  table.event_elapsed_time = call([](float* milliseconds, CUevent start, CUevent stop) {
    require(start->time && stop->time, CUDA_ERROR_INVALID_HANDLE, "an event was not recorded, or keeps no time");
    *milliseconds = std::chrono::duration<float, std::milli>(*stop->time - *start->time).count();
  });
  table.event_destroy = call([](CUevent event) { alive(event) = {event->context, ~0ULL, false}; });
}

}  // namespace ricci::emulator
