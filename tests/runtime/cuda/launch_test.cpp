// What the runtime does with routines, shown with small kernels that report what they were given.
#include <fmt/core.h>

#include "runtime/cuda/disassemble.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/context.hpp"
#include "runtime/cuda/driver/driver.hpp"
#include "runtime/cuda/driver/nvrtc.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/choose.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

std::string kernel_source(std::string_view statements) {
  return fmt::format(R"(#include "ptx.cuh"
using namespace ricci::ptx;
struct Arguments {{ const float* in; float* out; }};
RICCI_KERNEL(32, 1) probe(const Arguments arguments) {{
  const auto [in, out] = arguments;
  const unsigned t = thread_index();
  {}
}})",
                     statements);
}

codegen::Argument input_of(const ir::Kernel& kernel) { return {kernel.loads.at(0).buffer}; }
codegen::Argument output_of(const ir::Kernel& kernel) { return {kernel.stores.at(0).access.buffer}; }

codegen::Routine probe(std::string_view statements, codegen::Argument in, codegen::Argument out,
                       const codegen::Geometry& geometry) {
  return {.name = "probe", .source = kernel_source(statements), .arguments = {in, out}, .geometry = geometry};
}

CUcontext current_context() {
  CUcontext context = nullptr;
  cuda::check(cuda::driver().context_get_current(&context), "find the current context");
  return context;
}

TEST_CASE("routines run in order through scratch memory, and equal sources compile once", "[runtime][cuda]") {
  const Tensor data = counting({4}, cuda_device());
  const auto add_twice = [](const ir::Kernel& kernel, const cuda::Settings& settings) {
    CHECK(settings.scratch_limit <= 1024);
    const codegen::Argument scratch{.scratch_offset = 256};
    return codegen::Implementation{
        .routines = {probe("out[t] = in[t] + 1;", input_of(kernel), scratch, {.threads = 4}),
                     probe("out[t] = in[t] + 1;", scratch, output_of(kernel), {.threads = 4})},
        .scratch_bytes = 272,
        .declined = {"gemm: nothing is summed"}};
  };
  const std::uint64_t compiled = cache_statistics().kernels_compiled;
  const Options options{.device = data.device(), .memory_limit = 1024, .aliases = {{0, 0}}};
  const Plan plan = compile_with(add_twice, "i->i", {data.spec()}, options);
  CHECK(cache_statistics().kernels_compiled == compiled + 1);
  REQUIRE(plan.kernels().size() == 4);  // In place, the copy is two steps, with a temporary between them.
  CHECK(plan.workspace_bytes() == 256 + 272);
  CHECK(mentions(plan.explain(), "declined gemm: nothing is summed"));
  plan.run({data}, {data});
  CHECK(data.to_vector<float>() == Floats{4, 5, 6, 7});
}

TEST_CASE("a looping grid is cut to the card, and shared memory may pass 48 KiB", "[runtime][cuda]") {
  const auto report_grid = [](const ir::Kernel& kernel, const cuda::Settings&) {
    constexpr const char* statements = R"(
  float* last = reinterpret_cast<float*>(shared_memory()) + 16383;
  *last = block_count();
  if (block_index() == 0) out[t] = *last;)";
    const codegen::Geometry geometry{.blocks = 100000, .shared_bytes = 65536, .blocks_per_multiprocessor = 2};
    return codegen::Implementation{.routines = {probe(statements, input_of(kernel), output_of(kernel), geometry)}};
  };
  for (const Device device : cuda_devices()) {
    const Tensor in = counting({}, device);
    const Tensor out = counting({}, device);
    compile_with(report_grid, "->", {in.spec()}, {.device = device}).run({in}, {out});
    CHECK(out.item<float>() == static_cast<float>(2 * cuda::describe(device.index()).multiprocessors));
  }
}

TEST_CASE("the thread's context is left as it was, and names the best device", "[runtime][cuda]") {
  const Device device = cuda_devices().back();
  CUcontext before = current_context();
  CHECK(counting({2}, device).to_vector<float>() == Floats{0, 1});
  CHECK(current_context() == before);

  CUcontext context = cuda::context_for(device.index());
  const cuda::ContextScope scope(context);
  CHECK(Device::best() == device);
  CHECK(counting({2}, cuda_device()).to_vector<float>() == Floats{0, 1});
  CHECK(current_context() == context);
}

TEST_CASE("a full device is a memory error that leaves it usable", "[runtime][cuda]") {
  const Tensor held = counting({1 << 20}, cuda_device());
  CHECK_REFUSED(Tensor::empty(DType::u8, {cuda::describe(0).total_memory}, held.device()), memory, "too little free");
  CHECK(held.as_strided({}, {}, 5).to(held.device()).item<float>() == 5);
}

TEST_CASE("NVRTC gives a cubin, PTX and a report, and keeps subnormals", "[runtime][cuda]") {
  const cuda::Compilation result = cuda::compile_with_nvrtc(kernel_source("out[t] = in[t] / in[1];"), "sm_90a");
  CHECK(result.cubin.starts_with("\177ELF"));
  CHECK(mentions(result.ptx, "div.rn.f32"));
  CHECK(mentions(result.log, "0 bytes spill stores"));
  CHECK_REFUSED(cuda::compile_with_nvrtc(kernel_source("misspelt();"), "sm_80"), internal, "misspelt");
  CHECK_REFUSED(cuda::compile_with_nvrtc(kernel_source(""), "sm_999"), argument, "sm_999");
}

TEST_CASE("a cubin is disassembled", "[runtime][cuda]") {
  const std::string cubin = cuda::compile_with_nvrtc(kernel_source("out[t] = in[t];"), "sm_80").cubin;
  try {
    const std::string sass = cuda::disassemble(cubin);
    CHECK(mentions(sass, "STG"));
  } catch (const Error& error) {
    if (!mentions(error.what(), "needs nvdisasm")) throw;
    skip("nvdisasm is not on the path");
  }
  CHECK_REFUSED(cuda::disassemble("no cubin"), device, "nvdisasm failed");
}

}  // namespace
}  // namespace ricci::test
