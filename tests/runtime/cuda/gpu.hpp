// What a user's program does to CUDA behind Ricci's back, on a GPU or on the emulator.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/cuda/driver/context.hpp"
#include "runtime/cuda/driver/driver.hpp"
#include "runtime/cuda/driver/library.hpp"
#include "tests/emulator/driver.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/skip.hpp"

/// Calls a function of the real driver that Ricci itself has no use for.
#define CALL_DRIVER(function, ...) \
  cuda::check(RICCI_SYMBOL(dlopen("libcuda.so.1", RTLD_NOW), function)(__VA_ARGS__), "call " #function)

namespace ricci::test {

inline Device real_gpu() {
  const Device device = cuda_device();
  if (emulated()) skip("it needs a GPU");
  return device;
}

inline emulator::TestCalls test_calls() {
  if (emulated()) return emulator::test_calls();
  emulator::TestCalls table;
#define RICCI_LOAD(field, function) table.field = RICCI_SYMBOL(dlopen("libcuda.so.1", RTLD_NOW), function);
  RICCI_TEST_CALLS(RICCI_LOAD)
#undef RICCI_LOAD
  return table;
}

/// Makes the first device's context current, and at its end expects that the emulator has seen no hazard.
class Watch {
 public:
  Watch() { emulator::take_hazards(); }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { CHECK(emulator::take_hazards() == std::vector<std::string>()); }

 private:
  cuda::DeviceScope scope_{0};
};

/// A stream of the current context. By default it waits for no other, not even the default one.
inline Stream new_stream(CUstream_flags flags = CU_STREAM_NON_BLOCKING) {
  CUstream stream = nullptr;
  cuda::check(test_calls().stream_create(&stream, flags), "make a stream");
  return stream;
}

/// Calls `work` while the stream captures in the strictest mode, and expects that the capture stays whole.
template <class Work>
void capture(Stream stream, const Work& work) {
  cuda::check(test_calls().begin_capture(stream.handle(), CU_STREAM_CAPTURE_MODE_GLOBAL), "begin a capture");
  CHECK_NOTHROW(work());
  CUgraph graph = nullptr;
  REQUIRE(test_calls().end_capture(stream.handle(), &graph) == CUDA_SUCCESS);
  cuda::driver().graph_destroy(graph);
}

inline std::int64_t pool_bytes(CUmemPool_attribute which) {
  std::int64_t bytes = 0;
  cuda::check(test_calls().pool_get_attribute(cuda::memory_pool(0), which, &bytes), "measure the pool");
  return bytes;
}

}  // namespace ricci::test
