// What the host spends on a warm call, and on loading a plan:  bench_calls [DEVICE]
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <ricci/ricci.hpp>

#include "cli/bench/timer.hpp"
#ifdef RICCI_HAS_CUDA
#include "cli/bench/driver.hpp"
#endif

namespace ricci::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct Contender {
  const char* name;
  Timer::Work call;
  std::vector<double> samples{};
};

#ifdef RICCI_HAS_CUDA
/// The plan's own kernel, with `memory` for each of its three tensors.
Timer::Work bare_launch(const Plan& plan, void* memory, Stream stream) {
  const nlohmann::json figures = nlohmann::json::parse(plan.explain(ReportFormat::json)).at("kernels").at(0);
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  RICCI_CHECKED(cuModuleLoadData, &module, plan.kernels().at(0).code(CodeStage::cubin).data());
  RICCI_CHECKED(cuModuleGetFunction, &function, module, plan.kernels().at(0).name().c_str());
  const auto blocks = figures.at("blocks").get<unsigned>();
  const auto threads = figures.at("threads").get<unsigned>();
  return [=, launch = RICCI_DRIVER(cuLaunchKernel)] {
    std::array record = {memory, memory, memory};
    void* parameter = &record;
    check(launch(function, blocks, 1, 1, threads, 1, 1, 0, stream.handle(), &parameter, nullptr), "cuLaunchKernel");
  };
}
#endif

/// The contenders take turns, in batches that are too short to fill a GPU's queue.
void time_calls(Device device, Stream stream) {
  constexpr int batches = 501;
  constexpr int batch_calls = 100;
  const auto vector = [&] { return Tensor::zeros<float>({256}, device, stream); };
  const std::array inputs = {vector(), vector()};
  const Tensor output = vector();
  const Plan plan = compile("i,i->i", {output.spec(), output.spec()}, {.device = device});
  const Plan dynamic = compile("i,i->i", {parse_spec("f32[?]"), parse_spec("f32[?]")}, {.device = device});
  const std::vector<Binding> bindings = {{"a", inputs[0]}, {"b", inputs[1]}, {"c", output}};

  const auto matrix = [&] { return Tensor::zeros<float>({8, 8}, device, stream); };
  const std::array matrices = {matrix(), matrix()};
  const Tensor product = matrix();
  const Plan multiply = compile("ik,kj->ij", {product.spec(), product.spec()}, {.device = device});

  std::vector<Contender> contenders;
#ifdef RICCI_HAS_CUDA
  if (device != Device::cpu()) {
    contenders.push_back({"cuLaunchKernel", bare_launch(plan, output.mutable_data(), stream)});
  }
#endif
  contenders.push_back({"Plan::run", [&] { plan.run(inputs, {&output, 1}, {stream}); }});
  contenders.push_back({"Plan::run, dynamic", [&] { dynamic.run(inputs, {&output, 1}, {stream}); }});
  contenders.push_back({"Plan::run, 8x8x8", [&] { multiply.run(matrices, {&product, 1}, {stream}); }});
  contenders.push_back({"einsum_into", [&] { einsum_into("i,i->i", inputs, output, {.stream = stream}); }});
  contenders.push_back({"run", [&] { run("c[i] = a[i] * b[i]", bindings, {.stream = stream}); }});
  for (int batch = 0; batch < batches; ++batch) {
    for (Contender& contender : contenders) {
      synchronize(device, stream);
      const auto start = Clock::now();
      for (int call = 0; call < batch_calls; ++call) contender.call();
      contender.samples.push_back(seconds_since(start) / batch_calls);
    }
  }
  synchronize(device, stream);
  for (const Contender& each : contenders) fmt::print("{:20} {:7.3f} us\n", each.name, median(each.samples) * 1e6);
}

/// Each plan is new to this process's memory, so `compile` reads it from the folder.
void time_loads(Device device) {
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("ricci-bench-{}", getpid());
  constexpr const char* expression = "ij,jk,kl->il";
  std::vector<double> samples;
  for (int n = 1000; n < 1011; ++n) {
    const std::string spec = fmt::format("f32[{0},{0}]", n);
    const nlohmann::json entry = {{"expr", expression}, {"inputs", {spec, spec, spec}}};
    precompile('[' + entry.dump() + ']', folder, {.targets = {device.target()}});
    const auto start = Clock::now();
    compile(expression, std::vector(3, parse_spec(spec)), {.device = device, .precompiled = folder});
    samples.push_back(seconds_since(start));
  }
  std::filesystem::remove_all(folder);
  fmt::print("{:20} {:7.3f} ms\n", "loading a plan", median(samples) * 1e3);
}

}  // namespace
}  // namespace ricci::cli

int main(int count, char** arguments) try {
  const ricci::Device device = ricci::parse_device(count > 1 ? arguments[1] : "auto");
  const auto timer = ricci::cli::make_timer(device);
  fmt::print("{}\n", device.name());
  ricci::cli::time_calls(device, timer->stream());
  ricci::cli::time_loads(device);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
