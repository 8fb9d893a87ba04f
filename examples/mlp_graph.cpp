// A transformer's MLP block in bf16, captured once as a CUDA graph and replayed on new tokens. Without a GPU it runs
// the same plan on the CPU. Since gelu(x) - gelu(-x) = x, the weights below make the block equal to x + rmsnorm(x).
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <functional>
#include <iostream>
#include <memory>
#include <ricci/ricci.hpp>
#include <stdexcept>

#ifdef WITH_CUDA_RUNTIME
#include <cuda_runtime_api.h>
#endif

namespace {

constexpr int tokens = 128;
constexpr int width = 256;

constexpr const char* block = R"(
  N[t,d] = bf16(X[t,d] * rsqrt(mean[k](f32(X[t,k])^2) + 1e-6))
  H[t,f] = gelu(N[t,d] * Up[f,d])
  Y[t,d] = X[t,d] + H[t,f] * Down[d,f])";

// Four copies of the identity, of alternating sign.
constexpr const char* weights = R"(
  Up[f,d]   = bf16((f % n == d) * (1 - 2 * (f // n % 2))) where f < 4 * n, d < n
  Down[d,f] = Up[f,d] / 2)";

constexpr const char* worst_error = R"(
  known[t,d] = f32(X[t,d]) * (1 + rsqrt(mean[k](f32(X[t,k])^2)))
  error      = max[t,d](abs(Y[t,d] - known[t,d]) / (1 + abs(known[t,d]))))";

using Work = std::function<void(ricci::Stream)>;

#ifdef WITH_CUDA_RUNTIME
void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// The same launches, as one graph.
Work capture(const Work& work) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  work(cudaStreamPerThread);
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  cudaGraphExec_t handle = nullptr;
  check(cudaGraphInstantiate(&handle, graph));
  check(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> replay(handle, cudaGraphExecDestroy);
  return [replay](ricci::Stream stream) { check(cudaGraphLaunch(replay.get(), stream.handle())); };
}
#endif

}  // namespace

int main() try {
  const auto device = ricci::Device::best();
  const auto matrices = ricci::run_for(weights, {{"n", width}}, {"Up", "Down"}, {.device = device});
  const ricci::Tensor& up = matrices[0];
  const ricci::Tensor& down = matrices[1];
  const auto x = ricci::Tensor::empty<ricci::BFloat16>({tokens, width}, device);
  const auto y = ricci::Tensor::empty<ricci::BFloat16>({tokens, width}, device);

  // With a workspace of the caller's, a run only launches kernels, and so can be captured.
  const ricci::Plan plan = ricci::compile(
      block, {{"X", x.spec()}, {"Up", up.spec()}, {"Down", down.spec()}, {"Y", y.spec()}}, {.device = device});
  const auto workspace =
      ricci::Tensor::empty<std::uint8_t>({static_cast<std::int64_t>(plan.workspace_bytes())}, device);
  Work forward = [&](ricci::Stream stream) {
    plan.run({x, up, down}, {y},
             {.stream = stream, .workspace = workspace.mutable_data(), .workspace_bytes = plan.workspace_bytes()});
  };
#ifdef WITH_CUDA_RUNTIME
  if (device.kind() == ricci::DeviceKind::cuda) {
    forward = capture(forward);
    std::cout << "Captured " << plan.kernels().size() << " launches as a graph\n";
  }
#endif

  bool is_right = true;
  for (int batch = 0; batch < 3; ++batch) {
    ricci::copy(ricci::Tensor::random<ricci::BFloat16>({tokens, width}, device), x);
    forward({});
    const auto error = ricci::run(worst_error, {{"X", x}, {"Y", y}}).item<float>();
    std::cout << "Batch " << batch << " on " << device.name() << ": the worst error is " << error << '\n';
    is_right = is_right && error < 0.01;  // Three roundings to the 8 bits of bf16.
  }
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
