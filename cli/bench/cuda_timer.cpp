#include <type_traits>

#include "cli/bench/driver.hpp"
#include "cli/bench/timer.hpp"

namespace ricci::cli {
namespace {

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Makes the primary context current until the result is destroyed. The runtime keeps that context for the life of the
/// process, so it is not released here.
Owned<CUcontext> enter_primary_context(Device device) {
  CUdevice handle = 0;
  CUcontext context = nullptr;
  RICCI_CHECKED(cuInit, 0);
  RICCI_CHECKED(cuDeviceGet, &handle, device.index());
  RICCI_CHECKED(cuDevicePrimaryCtxRetain, &context, handle);
  RICCI_CHECKED(cuCtxPushCurrent, context);
  return {context, [pop = RICCI_DRIVER(cuCtxPopCurrent)](CUcontext popped) { pop(&popped); }};
}

/// The default stream cannot be captured.
Owned<CUstream> create_stream() {
  CUstream stream = nullptr;
  RICCI_CHECKED(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return {stream, RICCI_DRIVER(cuStreamDestroy)};
}

Owned<CUevent> create_event() {
  CUevent event = nullptr;
  RICCI_CHECKED(cuEventCreate, &event, CU_EVENT_DEFAULT);
  return {event, RICCI_DRIVER(cuEventDestroy)};
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  RICCI_CHECKED(cuMemAllocHost, &memory, bytes);
  return {memory, RICCI_DRIVER(cuMemFreeHost)};
}

Owned<CUgraph> capture(CUstream stream, const Timer::Work& work) {
  CUgraph graph = nullptr;
  RICCI_CHECKED(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  try {
    work();
  } catch (...) {
    // The next case needs the stream back.
    if (RICCI_DRIVER(cuStreamEndCapture)(stream, &graph) == CUDA_SUCCESS) RICCI_DRIVER(cuGraphDestroy)(graph);
    throw;
  }
  RICCI_CHECKED(cuStreamEndCapture, stream, &graph);
  return {graph, RICCI_DRIVER(cuGraphDestroy)};
}

class CudaTimer final : public Timer {
 public:
  explicit CudaTimer(Device device) : context_(enter_primary_context(device)) {}

  Stream stream() const override { return stream_.get(); }
  void* landing() override { return landing_.get(); }

 protected:
  double seconds(const Work& work) override {
    check(record_event_(start_.get(), stream_.get()), "cuEventRecord");
    work();
    check(record_event_(stop_.get(), stream_.get()), "cuEventRecord");
    RICCI_CHECKED(cuEventSynchronize, stop_.get());
    float milliseconds = 0;
    RICCI_CHECKED(cuEventElapsedTime, &milliseconds, start_.get(), stop_.get());
    return milliseconds / 1e3;
  }

  Work record(const Work& work) override {
    CUgraphExec handle = nullptr;
    RICCI_CHECKED(cuGraphInstantiateWithFlags, &handle, capture(stream_.get(), work).get(), 0);
    const Owned<CUgraphExec> graph(handle, RICCI_DRIVER(cuGraphExecDestroy));
    RICCI_CHECKED(cuGraphUpload, handle, stream_.get());
    return [this, graph] { check(launch_graph_(graph.get(), stream_.get()), "cuGraphLaunch"); };
  }

 private:
  Owned<CUcontext> context_;
  Owned<CUstream> stream_ = create_stream();
  Owned<CUevent> start_ = create_event();
  Owned<CUevent> stop_ = create_event();
  std::shared_ptr<void> landing_ = allocate_pinned(landing_bytes);

  // These are called while the clock runs, so they are looked up beforehand.
  decltype(&cuEventRecord) record_event_ = RICCI_DRIVER(cuEventRecord);
  decltype(&cuGraphLaunch) launch_graph_ = RICCI_DRIVER(cuGraphLaunch);
};

}  // namespace

std::unique_ptr<Timer> make_cuda_timer(Device device) { return std::make_unique<CudaTimer>(device); }

}  // namespace ricci::cli
