// Drivers and devices that are old, poor, reset or another process's.
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "codegen/cuda/model/target.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/locate.hpp"
#include "runtime/cuda/driver/module.hpp"
#include "runtime/cuda/driver/nvrtc.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/cuda/gpu.hpp"
#include "tests/support/files.hpp"

namespace ricci::test {
namespace {

/// Runs the present test case again in a new process, where the emulator is so installed. True only there.
bool is_rerun_with(const emulator::Installation& installation) {
  if (std::getenv("RICCI_TEST_RERUN") != nullptr) {
    emulator::configure(installation);
    return true;
  }
  if (!emulated()) skip("it needs the emulator's driver");
  const std::string command = fmt::format("RICCI_TEST_RERUN=1 /proc/{}/exe '{}' --warn NoAssertions", getpid(),
                                          Catch::getResultCapture().getCurrentTestName());
  CHECK(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
  return false;
}

/// In place, so it has a workspace.
Floats square_on(Device device, Stream stream = {}) {
  const Tensor matrix = counting({2, 2}, device, stream);
  einsum_into("ij,jk->ik", {matrix, matrix}, matrix, {.stream = stream});
  return matrix.to_vector<float>();
}

TEST_CASE("a driver before CUDA 12 is an error and not the CPU", "[runtime][cuda]") {
  if (!is_rerun_with({.version = 11080})) return;
  CHECK_REFUSED(Device::best(), device, "is for CUDA 11.8, which is too old: install one for CUDA 1");
  CHECK_REFUSED(Device::gpus(), device, "too old");
  CHECK_REFUSED(Device::cuda(), device, "too old");
  CHECK(parse_device("cpu") == Device::cpu());
}

TEST_CASE("a driver that finds no GPU leaves the CPU", "[runtime][cuda]") {
  if (!is_rerun_with({.start = CUDA_ERROR_NO_DEVICE})) return;
  CHECK(Device::best() == Device::cpu());
  CHECK(Device::gpus().empty());
  CHECK_REFUSED(Device::cuda(), device, "could not start its driver");
}

TEST_CASE("a driver of CUDA 12 is not given the cubins of a later one", "[runtime][cuda]") {
  if (CUDA_VERSION < 13000) skip("it needs the NVRTC of CUDA 13");
  if (!is_rerun_with({.version = 12040})) return;
  CHECK(square_on(Device::best()) == Floats{2, 3, 6, 11});
  const std::string cubin = cuda::compile_with_nvrtc("__global__ void nothing() {}", "sm_90a").cubin;
  const runtime::Recipe recipe{.binaries = {{cubin}}};
  const cuda::DeviceScope scope(0);
  CHECK_REFUSED(cuda::find_module(recipe, {}, 0, scope.queue({})), device,
                "is for CUDA 12.4, and cannot load kernels that CUDA 1");
}

TEST_CASE("a kernel is unloaded unless a plan or a graph may use it", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Watch watch;
  const Tensor matrix = counting({2, 2}, device);
  const Tensor result = Tensor::zeros<float>({2, 2}, device);
  const Stream stream = new_stream();
  const cuda::DeviceScope scope(0);
  const auto plan_for = [&](const char* text) { return compile(text, {matrix.spec()}, {.device = device}); };
  const auto module_of = [&](const Plan& plan, int shared_bytes) {
    runtime::Launch launch = plan.state().recipe->launches.front();
    launch.geometry.shared_bytes += shared_bytes;
    return std::weak_ptr(cuda::find_module(*plan.state().recipe, launch, 0, scope.queue({})));
  };

  const Plan kept = plan_for("ij->ji");
  kept.run({matrix}, {result});
  std::weak_ptr<cuda::Module> captured;
  {
    const Plan plan = plan_for("ij->ij");
    capture(stream, [&] {
      plan.run({view(matrix.data(), DType::f32, {2, 2}, {}, device)},
               {view(result.mutable_data(), DType::f32, {2, 2}, {}, device)}, {.stream = stream});
    });
    captured = module_of(plan, 0);
  }
  runtime::forget_plans();
  const std::weak_ptr<cuda::Module> unused = module_of(kept, 1);
  for (int other = 2; std::cmp_less(other, 2 + cuda::loads_between_sweeps); ++other) module_of(kept, other);
  CHECK(unused.expired());
  CHECK_FALSE(captured.expired());
  kept.run({matrix}, {result});
  CHECK(result.to_vector<float>() == Floats{0, 2, 1, 3});
}

TEST_CASE("a device without memory pools works and frees in order", "[runtime][cuda]") {
  if (!is_rerun_with({.has_pools = false})) return;
  const Device device = cuda_device();
  const Watch watch;
  const Stream stream = new_stream();
  CHECK(square_on(device, stream) == Floats{2, 3, 6, 11});
  counting({9}, device, stream).to(device, new_stream());
  CHECK(emulator::count_bytes_in_use(0) == 0);
  capture(stream, [&] { CHECK_REFUSED(Tensor::empty<float>({1}, device, stream), argument, "has no memory pools"); });

  std::optional<Tensor> old = counting({9}, device);
  test_calls().primary_context_reset(0);
  old.reset();
  CHECK(square_on(device) == Floats{2, 3, 6, 11});
}

TEST_CASE("a device serves again after a reset, and its old tensors are refused and freed", "[runtime][cuda]") {
  const Device device = cuda_device();
  const auto gather = [&](int position) {
    const Tensor ids = Tensor::from_values<int>({position}, {1}, device);
    return run("y[i] = table[ids[i]]", {{"table", counting({3}, device)}, {"ids", ids}}).item<float>();
  };
  CHECK(gather(2) == 2);
  synchronize(device);
  const std::int64_t before = pool_bytes(CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
  std::optional<Watch> watch(std::in_place);
  std::optional<Tensor> old = counting({1000}, device, new_stream());
  old->to(device, new_stream());
  synchronize(device);
  if (GENERATE(false, true)) watch.reset();  // A context that was current stays so after its end.

  cuda::check(test_calls().primary_context_reset(0), "reset the device");
  CHECK(gather(1) == 1);
  CHECK_REFUSED(gather(3), argument, "table");
  CHECK(square_on(device) == Floats{2, 3, 6, 11});
  CHECK_REFUSED(old->to_vector<float>(), device, "before the device was reset");
  old.reset();
  synchronize(device);
  synchronize(device);
  CHECK(pool_bytes(CU_MEMPOOL_ATTR_USED_MEM_CURRENT) <= before + 256);
}

TEST_CASE("a forked child is told that it cannot use CUDA", "[runtime][cuda]") {
  const Device device = cuda_device();
  const Watch watch;
  std::optional<Tensor> tensor = counting({2, 2}, device);
  const Plan plan = compile("ij,jk->ik", {tensor->spec(), tensor->spec()}, {.device = device});
  const Tensor result = tensor->to(device, new_stream());
  const auto is_refused = [](const auto& work) {
    try {
      work();
      return false;
    } catch (const Error& error) {
      return error.kind() == ErrorKind::device && mentions(error.what(), "forked");
    }
  };
  const pid_t child = fork();
  if (child == 0) {
    const bool is_told = is_refused(Device::best) && is_refused([&] { Tensor::zeros<float>({1}, device); }) &&
                         is_refused([&] { tensor->to_vector<float>(); }) &&
                         is_refused([&] { plan.run({*tensor, *tensor}, {result}); });
    tensor.reset();
    _exit(is_told ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(tensor->to_vector<float>() == Floats{0, 1, 2, 3});
}

TEST_CASE("a child is told the same if another library had started CUDA", "[runtime][cuda]") {
  if (!is_rerun_with({.start = CUDA_ERROR_NOT_INITIALIZED})) return;
  CHECK_REFUSED(Device::best(), device, "forked");
}

TEST_CASE("a plan that wants more shared memory than the card has says what to do", "[runtime][cuda]") {
  const Device device = cuda_devices().back();
  const Tensor matrix = counting({2, 2}, device);
  const Tensor result = Tensor::zeros<float>({2, 2}, device);
  runtime::Recipe recipe = *compile("ij,jk->ik", {matrix.spec(), matrix.spec()}, {.device = device}).state().recipe;
  recipe.launches.back().geometry.shared_bytes = cuda::parse_target(device.target()).shared_bytes + 1;
  CHECK_REFUSED(runtime::make_plan(recipe).run({matrix, matrix}, {result}), argument,
                "compile it for " + device.target());
}

TEST_CASE("each architecture is planned with its own shared memory", "[codegen]") {
  for (const auto& [kibibytes, names] : std::vector<std::pair<int, std::vector<std::string>>>{
           {99, {"sm_86", "sm_88", "sm_89", "sm_120", "sm_121a"}},
           {163, {"sm_80", "sm_87"}},
           {227, {"sm_90a", "sm_100", "sm_101", "sm_103a", "sm_107", "sm_110f"}}}) {
    for (const std::string& name : names) {
      CAPTURE(name);
      CHECK(cuda::parse_target(name).shared_bytes == kibibytes * 1024);
    }
  }
}

TEST_CASE("a warm launch calls the driver four times", "[runtime][cuda]") {
  const Device device = cuda_device();
  if (!emulated()) skip("it needs the emulator's driver");
  const Watch watch;
  for (const Stream stream : {Stream(), Stream(CU_STREAM_PER_THREAD), new_stream()}) {
    const Tensor matrix = counting({2, 2}, device, stream);
    // A call that may yet be specialised also asks whether its stream is captured.
    const Options options{.stream = stream,
                          .specialize = stream.handle() == nullptr ? Specialize::automatic : Specialize::always};
    const Tensor result = einsum("ij,jk->ik", {matrix, matrix}, options);
    einsum_into("ij,jk->ik", {matrix, matrix}, result, options);
    const std::size_t before = emulator::count_calls();
    einsum_into("ij,jk->ik", {matrix, matrix}, result, options);
    CHECK(emulator::count_calls() - before == 4);
  }
}

TEST_CASE("a library is found as the loader would find it, and told from its other builds", "[runtime]") {
  const TemporaryFolder folder;
  const auto locate = [&](std::string_view name) { return cuda::locate_library(name, folder.path()); };
  CHECK_FALSE(locate("libricci_probe.so.1"));

  const cuda::LibraryFile unloaded = locate("libresolv.so.2").value();
  Dl_info loaded{};
  REQUIRE(dladdr(dlsym(dlopen("libresolv.so.2", RTLD_NOW), "inet_net_pton"), &loaded) != 0);
  CHECK(std::filesystem::equivalent(unloaded.path, loaded.dli_fname));

  std::string bytes = read_file(unloaded.path);
  write_file(folder.path() / "libricci_probe.so.1", bytes);
  CHECK(locate("libricci_probe.so.1").value().fingerprint == unloaded.fingerprint);
  const std::string build_id_note("\x03\0\0\0GNU\0", 8);
  ++bytes.at(bytes.find(build_id_note) + build_id_note.size());
  write_file(folder.path() / "libricci_probe.so.1", bytes);
  CHECK(locate("libricci_probe.so.1").value().fingerprint != unloaded.fingerprint);

  CHECK_FALSE(cuda::nvrtc_fingerprint().empty());
  CHECK(mentions(cuda::nvrtc_identity(), cuda::nvrtc_fingerprint()));
}

}  // namespace
}  // namespace ricci::test
