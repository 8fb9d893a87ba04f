#include "tests/emulator/driver.hpp"

#include <mutex>
#include <utility>

#include "tests/emulator/calls/calls.hpp"
#include "tests/emulator/calls/state.hpp"

namespace ricci::emulator {
namespace {

void reset(CUctx_st& device) {
  device.id = 0;
  device.streams.destroy_all();
  std::erase_if(state().allocations, [&](const auto& entry) {
    return !entry.second.is_pooled && device.memory.release(pointer_to(entry.first));
  });
}

}  // namespace

TestCalls test_calls() {
  TestCalls table;
  table.primary_context_reset = call([](CUdevice device) { reset(device_at(device)); });
  table.stream_create = call(
      [](CUstream* stream, unsigned flags) { *stream = current().streams.create(flags != CU_STREAM_NON_BLOCKING); });
  table.stream_destroy = call([](CUstream stream) { current().streams.destroy(stream); });
  table.begin_capture = call([](CUstream stream, CUstreamCaptureMode) { current().streams.begin_capture(stream); });
  table.end_capture = call([](CUstream stream, CUgraph* graph) {
    current().streams.end_capture(stream);
    *graph = new CUgraph_st;
  });
  table.pool_get_attribute = call([](CUmemoryPool pool, CUmemPool_attribute, void* bytes) {
    *static_cast<cuuint64_t*>(bytes) = pool->context->memory.used();
  });
  return table;
}

void configure(const Installation& installation) {
  const std::scoped_lock lock(state().mutex);
  state().installation = installation;
}

std::vector<std::string> take_hazards() {
  const std::scoped_lock lock(state().mutex);
  return std::exchange(state().hazards, {});
}

std::size_t count_calls() {
  const std::scoped_lock lock(state().mutex);
  return state().calls;
}

std::size_t count_bytes_in_use(int device) {
  const std::scoped_lock lock(state().mutex);
  return state().devices.at(device).memory.used();
}

std::size_t count_graph_launches() {
  const std::scoped_lock lock(state().mutex);
  return state().graph_launches;
}

cuda::Substitute substitute() {
  cuda::Driver table;
  add_device_calls(table);
  add_context_calls(table);
  add_ordering_calls(table);
  add_memory_calls(table);
  add_transfer_calls(table);
  add_kernel_calls(table);
  add_graph_calls(table);
  return {.driver = table,
          .compiler_identity = "emulator " + toolchain_identity(),
          .compile = [](const std::string& source, const std::string& target) {
            return build_module(source, target) + '\0';
          }};
}

}  // namespace ricci::emulator
