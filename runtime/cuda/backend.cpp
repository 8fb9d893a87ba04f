#include "runtime/cuda/backend.hpp"

#include <dlfcn.h>

#include "codegen/cuda/blocks/routine.hpp"
#include "codegen/cuda/generate.hpp"
#include "codegen/cuda/model/constants.hpp"
#include "codegen/cuda/model/floor.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/build_id.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/base/key.hpp"
#include "runtime/base/own_module.hpp"
#include "runtime/base/quantity.hpp"
#include "runtime/cuda/devices.hpp"
#include "runtime/cuda/disassemble.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/miscompiled.hpp"
#include "runtime/cuda/standalone.hpp"

namespace ricci::cuda {
namespace {

using runtime::Launch;
using runtime::NamedText;
using runtime::quantity;
using runtime::Recipe;

/// Changes whenever the headers that kernels include do.
const std::string& kernel_library_identity() {
  static const std::string& identity = *new std::string([] {
    runtime::Key library;
    for (const DeviceHeader& header : device_headers()) {
      library.add_list(std::string_view(header.name)).add_list(std::string_view(header.text));
    }
    return runtime::digest(library.bytes());
  }());
  return identity;
}

runtime::Provenance provenance(const std::string& /*target*/) {
  return {.builder = runtime::library_identity(),
          .compiler = installed_compiler(),
          .kernel_library = kernel_library_identity()};
}

codegen::Implementation implement_kernel(const ir::Kernel& kernel, const std::string& target,
                                         std::int64_t scratch_limit) {
  return generate(kernel, {parse_target(target), scratch_limit});
}

void check_launch(const codegen::Geometry& geometry) {
  if (geometry.blocks <= INT32_MAX) return;
  fail(ErrorKind::limit, "a kernel would need {} blocks, but the limit is 2^31 - 1", geometry.blocks);
}

std::string code_of(const Recipe& recipe, const Launch& launch, CodeStage stage) {
  const std::string& cubin = recipe.binaries[launch.binary].code;
  if (stage == CodeStage::cubin) return cubin;
  if (stage == CodeStage::sass) return disassemble(cubin);
  if (stage != CodeStage::cuda && stage != CodeStage::ptx) {
    fail(ErrorKind::argument, "a kernel for {} has no such stage: its stages are ir, source, cuda, ptx, cubin and sass",
         recipe.target);
  }
  if (recipe.kernel_library != kernel_library_identity()) {
    fail(ErrorKind::argument, "this plan was precompiled with another kernel library, which that stage would need");
  }
  if (stage == CodeStage::cuda) return standalone_source(recipe, launch);
  return on_worker([&] { return compile_ptx(recipe.sources[launch.binary], recipe.target); });
}

std::string describe_resources(const Recipe& recipe, const Launch& launch) {
  const codegen::Geometry& geometry = launch.geometry;
  const codegen::Binary& binary = recipe.binaries[launch.binary];
  return fmt::format("blocks: {}{}, threads: {}, registers: {}{}, shared memory: {}",
                     geometry.blocks_per_multiprocessor > 0 ? "at most " : "", geometry.blocks, geometry.threads,
                     binary.registers,
                     binary.spilled_bytes > 0 ? fmt::format(" and {} B spilled", binary.spilled_bytes) : "",
                     quantity(geometry.shared_bytes, "B"));
}

/// They have the names that the cubins' line information gives, so a profiler can find them.
std::vector<NamedText> kernel_files(const Recipe& recipe, const Launch& launch) {
  return {{"kernel.cu", recipe.sources[launch.binary]}, {"kernel.cubin", recipe.binaries[launch.binary].code}};
}

std::vector<NamedText> headers() {
  std::vector<NamedText> files;
  for (const auto& [name, text] : device_headers()) files.push_back({name, text});
  return files;
}

Device find_device(const std::string& target) {
  if (const std::optional<int> index = preferred_device(target)) return Device::cuda(*index);
  fail(ErrorKind::argument, "tuning and measuring run kernels on a GPU, and there is none here whose target is {}",
       target);
}

/// Those of the target's flagship card.
runtime::Ceilings ceilings_of(const std::string& name, double bytes, int /*threads*/) {
  const Target target = parse_target(name);
  return {target.clock_hertz,
          bytes < target.cache_bytes ? target.cache_bytes_per_second : target.memory_bytes_per_second,
          common.launch_seconds};
}

std::vector<codegen::Implementation> shortlist_for(const ir::Kernel& kernel, const std::string& target,
                                                   std::int64_t scratch_limit, std::size_t count) {
  return shortlist(kernel, {parse_target(target), scratch_limit}, count);
}

std::optional<runtime::Shipped> find_shipped(const std::string& target) {
  void* module = runtime::open_own_module("libricci_cuda_kernels.so");
  const void* block = module != nullptr ? dlsym(module, "ricci_shipped") : nullptr;
  if (block == nullptr) return std::nullopt;
  // These run the cubins of the others, and the schedulers do not tell them apart.
  return runtime::Shipped::find(block, target == "sm_89" ? "sm_86" : target == "sm_121" ? "sm_120" : target);
}

runtime::Runner make_shipped_runner(Recipe recipe) {
  if (binary_format() != "cubin") recipe.binaries = {compile_binary(recipe.sources.front(), recipe.target)};
  return make_runner(std::make_shared<const Recipe>(std::move(recipe)));
}

constexpr runtime::Tuner tuner = {shortlist_for};

constexpr runtime::Grouped grouped = {
    [](const std::string& target, blocks::Kernel kernel, DType type) {
      return grouped_routine(kernel, type, parse_target(target));
    },
    [](const std::string& target) -> std::int64_t { return parse_target(target).multiprocessors; }};

}  // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it takes the lambdas' bodies for the initialiser.
constinit const runtime::Backend backend = {
    .serves = [](std::string_view) { return true; },
    .stored_targets = [](const std::string& target) { return std::vector{target}; },
    .implied_device = std::nullopt,  // So that a bare target's plan is the same on every machine.
    .find_device = find_device,
    .costs = [](const std::string& target) { return cost_model(parse_target(target)); },
    .implement = implement_kernel,
    .least_cycles = [](const ir::Kernel& kernel,
                       const std::string& target) { return least_cycles(kernel, parse_target(target)); },
    .ceilings = ceilings_of,
    .check_launch = check_launch,
    .compile = compile_binary,
    .compiler_identity = [] { return compiler_identity() + '\n' + kernel_library_identity(); },
    .binary_format = binary_format,
    .provenance = provenance,
    .may_be_miscompiled = may_be_miscompiled,
    .make_runner = make_runner,
    .shipped = find_shipped,
    .make_shipped_runner = make_shipped_runner,
    .compile_seconds = {0.15, 0.5},
    .code = code_of,
    .describe_resources = describe_resources,
    .kernel_files = kernel_files,
    .headers = headers,
    .tuner = &tuner,
    .grouped = &grouped,
    .devices = &device_calls};

}  // namespace ricci::cuda
