// The emulator finishes each call before it returns, so only a GPU can show that work is out of order.
#include <array>
#include <optional>

#include "runtime/cache/plans.hpp"
#include "runtime/cuda/backend.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/library.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/skip.hpp"

/// Calls a function of the real driver that Ricci itself has no use for.
#define CALL_DRIVER(function, ...) \
  cuda::check(RICCI_SYMBOL(dlopen("libcuda.so.1", RTLD_NOW), function)(__VA_ARGS__), "call " #function)

namespace ricci::test {
namespace {

Device real_gpu() {
  const Device device = cuda_device();
  if (emulated()) skip("it needs a GPU");
  return device;
}

/// A stream of the current context that waits for no other, not even the default one. It lasts as long as the context.
Stream new_stream() {
  static std::array<char, 16> names;
  static std::size_t count = 0;
  if (emulated()) return reinterpret_cast<CUstream>(&names.at(count++));
  CUstream stream = nullptr;
  CALL_DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

TEST_CASE("uses of a tensor on other streams keep their order", "[runtime][cuda]") {
  const Device device = cuda_device();
  const cuda::ContextScope scope(cuda::context_for(0));
  const Stream home = new_stream();
  const Stream writer = new_stream();
  const Stream reader = new_stream();
  const Shape shape = {1000};
  const Tensor values = counting(shape, device, writer);
  const Tensor zeros = Tensor::zeros<float>(shape, device, home);
  const Tensor result = Tensor::empty<float>(shape, device, reader);

  // Borrowed memory is not ordered, so this holds up one stream alone.
  const std::int64_t half = emulated() ? 16 : 1 << 28;
  const Tensor ballast = Tensor::zeros(DType::u8, {2 * half}, device);
  auto* bytes = static_cast<std::uint8_t*>(ballast.mutable_data());
  const auto delay = [&](Stream stream) {
    for (int i = 0; i < 20; ++i) copy(view(bytes, {half}, device), view(bytes + half, {half}, device), stream);
  };
  std::optional<Tensor> shared = Tensor::zeros<float>(shape, device, home);
  synchronize(device);

  delay(writer);
  copy(values, *shared, writer);
  SECTION("a read follows a write") { copy(*shared, result, reader); }
  SECTION("a write follows reads") {
    copy(*shared, result, reader);
    delay(reader);
    delay(reader);
    copy(*shared, result, reader);
    copy(zeros, *shared, home);
  }
  SECTION("memory is reused only after its reads") {
    delay(reader);
    delay(reader);
    copy(*shared, result, reader);
    shared.reset();
    shared = Tensor::zeros<float>(shape, device, home);
  }
  CHECK(result.to(Device::cpu(), home).to_vector<float>() == counting(shape).to_vector<float>());
  synchronize(device);
}

TEST_CASE("a plan's first run is captured into a graph", "[runtime][cuda]") {
  const Device device = real_gpu();
  runtime::forget_plans();
  const cuda::ContextScope scope(cuda::context_for(0));
  const Stream stream = new_stream();
  const Tensor a =
      Tensor::from_values<std::int16_t>({2, 3, 6, 11}, {2, 2}, device);  // No other test loads its kernels.
  const Plan square = compile("ij,jk->ik", {a.spec(), a.spec()}, {.device = device, .aliases = {{0, 0}, {0, 1}}});
  const Tensor workspace = Tensor::empty(DType::u8, {static_cast<std::int64_t>(square.workspace_bytes())}, device);
  synchronize(device);
  const RunOptions options{stream, workspace.mutable_data(), square.workspace_bytes()};

  CUgraph graph = nullptr;
  CALL_DRIVER(cuStreamBeginCapture, stream.handle(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  square.run({a, a}, {a}, options);
  CALL_DRIVER(cuStreamEndCapture, stream.handle(), &graph);
  CHECK(a.to_vector<std::int16_t>() == std::vector<std::int16_t>{2, 3, 6, 11});

  CUgraphExec executable = nullptr;
  CALL_DRIVER(cuGraphInstantiate, &executable, graph, 0);
  CALL_DRIVER(cuGraphLaunch, executable, stream.handle());
  synchronize(device, stream);
  CHECK(a.to_vector<std::int16_t>() == std::vector<std::int16_t>{22, 39, 78, 139});
  CALL_DRIVER(cuGraphExecDestroy, executable);
  CALL_DRIVER(cuGraphDestroy, graph);
}

TEST_CASE("a graph that outlives its plan still reports a gather out of range", "[runtime][cuda]") {
  const Device device = real_gpu();
  const cuda::ContextScope scope(cuda::context_for(0));
  const Stream stream = new_stream();
  const Tensor ids = Tensor::from_values<int>({2}, {1}, device);
  const Tensor y = Tensor::zeros<float>({1}, device);
  const std::vector<Binding> bindings = {{"table", counting({3}, device)}, {"ids", ids}, {"y", y}, {"scale", 1.5}};
  const auto gather = [&] { run("y[i] = scale * table[ids[i]]", bindings, {.stream = stream}); };
  gather();
  copy(Tensor::zeros<float>({1}), y);
  synchronize(device);

  CUgraph graph = nullptr;
  CALL_DRIVER(cuStreamBeginCapture, stream.handle(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  gather();
  CALL_DRIVER(cuStreamEndCapture, stream.handle(), &graph);
  runtime::forget_plans();

  CUgraphExec executable = nullptr;
  CALL_DRIVER(cuGraphInstantiate, &executable, graph, 0);
  CALL_DRIVER(cuGraphLaunch, executable, stream.handle());
  CHECK(y.item<float>() == 3);
  copy(Tensor::from_values<int>({3}, {1}), ids);
  CALL_DRIVER(cuGraphLaunch, executable, stream.handle());
  CHECK_REFUSED(synchronize(device, stream), argument, "table");
  CHECK_NOTHROW(synchronize(device));
  CALL_DRIVER(cuGraphExecDestroy, executable);
  CALL_DRIVER(cuGraphDestroy, graph);
}

TEST_CASE("a failed allocation leaves the device's memory to others", "[runtime][cuda]") {
  const Device device = real_gpu();
  const std::int64_t total = cuda::describe(0).total_memory;
  synchronize(device);
  CHECK_REFUSED(Tensor::empty(DType::u8, {total}, device), memory, "too little free");
  std::int64_t reserved = 0;
  CALL_DRIVER(cuMemPoolGetAttribute, cuda::memory_pool(0), CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
  CHECK(reserved < total / 8);
}

TEST_CASE("one plan runs in each of the caller's contexts", "[runtime][cuda]") {
  const Device device = real_gpu();
  const auto multiply = [&] {
    const Tensor a = counting({2, 2}, device);
    return einsum("ij,jk->ik", a, a).to_vector<float>();
  };
  CHECK(multiply() == Floats{2, 3, 6, 11});
  for (int round = 0; round < 2; ++round) {  // The second context may get the first one's handle.
    CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
    CALL_DRIVER(cuCtxCreate, &context, nullptr, 0, 0);
#else
    CALL_DRIVER(cuCtxCreate, &context, 0, 0);
#endif
    CHECK(cuda::context_for(0) == context);
    CHECK(multiply() == Floats{2, 3, 6, 11});
    synchronize(device);
    CALL_DRIVER(cuCtxDestroy, context);
  }
}

}  // namespace
}  // namespace ricci::test
