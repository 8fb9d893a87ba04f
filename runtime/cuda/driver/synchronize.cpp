// The host's waits for a device.
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/block.hpp"
#include "runtime/cuda/driver/context.hpp"
#include "runtime/cuda/driver/driver.hpp"
#include "runtime/cuda/driver/queue.hpp"
#include "runtime/cuda/driver/waits.hpp"

namespace ricci::cuda {

void synchronize(int device, std::optional<Stream> stream) {
  const DeviceScope scope(device);
  const Queue queue = scope.queue(stream.value_or(Stream()));
  if (stream) {
    const RelaxedScope relaxed;
    wait_for(queue);
  } else {
    wait_for(queue.context);
  }
  free_set_aside(device, queue);
}

bool is_capturing(int device, Stream stream) {
  if (stream.handle() == nullptr || stream.handle() == CU_STREAM_LEGACY) return false;  // It cannot be captured.
  const DeviceScope scope(device);
  return is_capturing(scope.queue(stream));
}

bool is_idle(int device, Stream stream) {
  const DeviceScope scope(device);
  const RelaxedScope relaxed;
  const CUresult result = driver().stream_query(stream.handle());
  if (result != CUDA_ERROR_NOT_READY) check(result, "finish its work");
  return result == CUDA_SUCCESS;
}

double measure_seconds(int device, Stream stream, const std::function<void()>& enqueue) {
  const DeviceScope scope(device);
  const Queue queue = scope.queue(stream);
  const Event start(queue, CU_EVENT_DEFAULT);
  enqueue();
  const Event stop(queue, CU_EVENT_DEFAULT);
  wait_for(queue);
  float milliseconds = 0;
  check(driver().event_elapsed_time(&milliseconds, start.handle(), stop.handle()), "time its work");
  return milliseconds / 1e3;
}

}  // namespace ricci::cuda
