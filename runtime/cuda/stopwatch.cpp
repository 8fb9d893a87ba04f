#include <memory>
#include <type_traits>

#include "runtime/cuda/backend.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/cuda/driver.hpp"

namespace ricci::cuda {
namespace {

using Event = std::unique_ptr<std::remove_pointer_t<CUevent>, decltype(Driver::event_destroy)>;

Event make_event() {
  CUevent event = nullptr;
  check(driver().event_create(&event, CU_EVENT_DEFAULT), "make an event");
  return {event, driver().event_destroy};
}

}  // namespace

double measure_seconds(int device, Stream stream, const std::function<void()>& enqueue) {
  const ContextScope scope(context_for(device));
  const Event start = make_event();
  const Event stop = make_event();
  check(driver().event_record(start.get(), stream.handle()), "record an event");
  enqueue();
  check(driver().event_record(stop.get(), stream.handle()), "record an event");
  synchronize(device, stream);
  float milliseconds = 0;
  check(driver().event_elapsed_time(&milliseconds, start.get(), stop.get()), "time its work");
  return milliseconds / 1e3;
}

}  // namespace ricci::cuda
