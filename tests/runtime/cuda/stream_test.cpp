// Work that is out of order gives wrong values on a GPU, and a hazard on the emulator.
#include <optional>
#include <thread>

#include "runtime/compile/plans.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/waits.hpp"
#include "runtime/shape_free/library.hpp"
#include "tests/runtime/caches.hpp"
#include "tests/runtime/cuda/gpu.hpp"

namespace ricci::test {
namespace {

/// Holds up one stream alone, with copies of borrowed memory, which Ricci does not order.
class Delay {
 public:
  explicit Delay(Device device) : ballast_(Tensor::zeros(DType::u8, {2 * half_}, device)) {}

  void operator()(Stream stream) const {
    if (emulated()) return;
    auto* bytes = static_cast<std::uint8_t*>(ballast_.mutable_data());
    const Device device = ballast_.device();
    for (int i = 0; i < 20; ++i) copy(view(bytes, {half_}, device), view(bytes + half_, {half_}, device), stream);
  }

 private:
  std::int64_t half_ = emulated() ? 16 : 1 << 28;
  Tensor ballast_;
};

bool counts(const Tensor& tensor) { return tensor.to_vector<float>() == counting(tensor.shape()).to_vector<float>(); }

TEST_CASE("uses of a tensor on other streams keep their order", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Watch watch;
  const Stream home = new_stream();
  const Stream writer = new_stream();
  const Stream reader = new_stream();
  const Shape shape = {1000};
  const Tensor values = counting(shape, device, writer);
  const Tensor zeros = Tensor::zeros<float>(shape, device, home);
  const Tensor result = Tensor::empty<float>(shape, device, reader);
  const Delay delay(device);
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

TEST_CASE("each thread's own stream is another, even after the thread has ended", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Watch watch;
  const Stream own = CU_STREAM_PER_THREAD;
  const Stream other = new_stream();
  const Tensor values = counting({1000}, device, other);
  const Tensor zeros = Tensor::zeros<float>({1000}, device, other);
  const Tensor result = Tensor::zeros<float>({1000}, device, other);
  const Tensor borrowed_values = view(values.data(), DType::f32, {1000}, {}, device);
  const Tensor borrowed_result = view(result.mutable_data(), DType::f32, {1000}, {}, device);
  const Delay delay(device);
  std::optional<Tensor> shared;
  const auto on_a_thread = [](const auto& work) { std::thread(work).join(); };
  const auto write_late = [&] {
    shared = Tensor::zeros<float>({1000}, device, own);
    delay(own);
    copy(borrowed_values, *shared, own);
  };
  synchronize(device);

  SECTION("a read on another thread's follows a write") {
    on_a_thread(write_late);
    on_a_thread([&] { copy(*shared, borrowed_result, own); });
  }
  SECTION("a read on a stream that blocks for nothing follows it too") {
    on_a_thread(write_late);
    copy(*shared, borrowed_result, other);
  }
  SECTION("the tensor's own stream follows another thread's write") {
    shared = Tensor::zeros<float>({1000}, device, own);
    on_a_thread([&] {
      delay(own);
      copy(borrowed_values, *shared, own);
    });
    copy(*shared, borrowed_result, own);
  }
  SECTION("a write follows the reads of all threads") {
    write_late();
    on_a_thread([&] {
      delay(own);
      copy(*shared, borrowed_result, own);
    });
    on_a_thread([&] { shared->to(device, own); });
    copy(zeros, *shared, own);
  }
  SECTION("another thread frees the memory after its uses") {
    write_late();
    copy(*shared, borrowed_result, own);
    on_a_thread([&] {
      shared.reset();
      shared = Tensor::zeros<float>({1000}, device, own);
    });
  }
  CHECK(counts(result));
}

TEST_CASE("a thread that has allocated or freed on its own stream waits for it at its end", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Watch watch;
  const bool frees_last = GENERATE(false, true);
  std::optional<Tensor> kept;
  cuda::Queue queue;
  cuda::Moment last_use = 0;
  std::thread([&] {
    thread_local std::optional<Tensor> late;  // It is destroyed after anything of Ricci's.
    (frees_last ? late : kept) = Tensor::zeros<float>({1000}, device, CU_STREAM_PER_THREAD);
    queue = cuda::DeviceScope(0).queue(CU_STREAM_PER_THREAD);
    last_use = cuda::present_moment() + (frees_last ? 1 : 0);
  }).join();
  CHECK(cuda::has_finished(queue, last_use));
}

TEST_CASE("a thread that has given work to its own stream waits for it at its end", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Watch watch;
  const Tensor values = counting({1000}, device);
  const Tensor result = Tensor::zeros<float>({1000}, device);
  cuda::Queue queue;
  cuda::Moment last_use = 0;
  std::thread([&] {
    copy(values, result, CU_STREAM_PER_THREAD);
    queue = cuda::DeviceScope(0).queue(CU_STREAM_PER_THREAD);
    last_use = cuda::present_moment();
  }).join();
  CHECK(cuda::has_finished(queue, last_use));
}

TEST_CASE("a tensor whose stream is capturing serves other streams, which stay out of the capture", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Watch watch;
  const bool is_default = GENERATE(false, true);  // Any blocking stream's capture bars the default stream.
  const Stream capturing = new_stream(is_default ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING);
  const Stream home = is_default ? Stream() : capturing;
  const Stream other = new_stream();
  const Tensor values = counting({1000}, device, home);
  const Tensor middle = Tensor::zeros<float>({1000}, device, home);
  const Delay delay(device);
  synchronize(device);
  const Tensor unfinished = Tensor::zeros<float>({1000}, device, home);

  std::optional<Tensor> result;
  capture(capturing, [&] {
    delay(other);
    copy(values, middle, other);
    result = middle.to(device, other);
    CHECK_REFUSED(copy(unfinished, middle, other), argument, "synchronize before the capture");
  });
  copy(middle, unfinished, home);
  CHECK(counts(unfinished));
  CHECK(counts(*result));
}

TEST_CASE("a tensor that is dropped during a capture is freed after it", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Watch watch;
  const Stream capturing = new_stream(CU_STREAM_DEFAULT);
  const Stream other = new_stream();
  synchronize(device);
  const std::int64_t before = pool_bytes(CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
  const auto held = [&] { return pool_bytes(CU_MEMPOOL_ATTR_USED_MEM_CURRENT) - before; };
  std::vector<Tensor> tensors;
  for (const Stream home : {capturing, other, Stream(), Stream(CU_STREAM_PER_THREAD)}) {
    tensors.push_back(Tensor::zeros<float>({1 << 18}, device, home));
    tensors.back().to(device, other);
  }
  capture(capturing, [&] {
    tensors.clear();
    Tensor::zeros<float>({5}, device, capturing);  // This one is the graph's own.
  });

  SECTION("by the next allocation on its stream") {
    Tensor::empty<float>({1}, device, capturing);
    cuda::check(cuda::driver().context_synchronize(), "finish its work");
  }
  SECTION("by a wait for the device, if its stream is gone") {
    cuda::check(test_calls().stream_destroy(capturing.handle()), "destroy a stream");
    Tensor::empty<float>({1}, device, new_stream());  // It may have the same handle.
    synchronize(device);
    synchronize(device);
  }
  CHECK(held() <= 0);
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
  CHECK(pool_bytes(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) < total / 8);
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

TEST_CASE("a captured call is specialised, and the same call outside the graph is not", "[runtime][cuda]") {
  const Device device = cuda_device();
  if (runtime::find_library(device.target()) == nullptr) skip("this build has no kernels for " + device.target());
  const ColdCache cache;
  const Setting unset("RICCI_SPECIALIZE", "");
  const Watch watch;
  const Stream stream = new_stream();
  const Tensor matrix = counting({2, 2}, device, stream);
  const Tensor result = Tensor::empty<float>({2, 2}, device, stream);
  const auto call = [&] { einsum_into("ij,jk->ik", {matrix, matrix}, result, {.stream = stream}); };
  CHECK(activity_of(call) == Activity{0, 0, 0, 0});
  CHECK(activity_of([&] { capture(stream, call); }) == Activity{0, 0, 1, 1});
  runtime::forget_plans();
  CHECK(activity_of(call) == Activity{0, 0, 0, 0});
  CHECK(result.to_vector<float>() == Floats{2, 3, 6, 11});
}

}  // namespace
}  // namespace ricci::test
