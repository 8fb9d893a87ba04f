#include "runtime/cuda/driver/module.hpp"

#include <charconv>
#include <map>
#include <mutex>
#include <string_view>
#include <tuple>
#include <vector>

#include "compiler/support/fail.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/driver.hpp"
#include "runtime/cuda/driver/waits.hpp"

namespace ricci::cuda {
namespace {

/// The major version of the CUDA that made a cubin, from the assembler's note. Those that have none are from CUDA 12.
int toolkit_of(std::string_view cubin) {
  constexpr std::string_view words = "Cuda compilation tools, release ";
  int major = 12;
  if (const std::size_t start = cubin.find(words); start != std::string_view::npos) {
    std::from_chars(cubin.data() + start + words.size(), cubin.data() + cubin.size(), major);
  }
  return major;
}

/// A driver loads the cubins of its own major version and of earlier ones.
void check_driver(std::string_view cubin) {
  const int toolkit = toolkit_of(cubin);
  const int version = driver().version;
  if (toolkit <= version / 1000) return;
  fail(ErrorKind::device,
       "the driver is for CUDA {0}, and cannot load kernels that CUDA {1} has compiled: install a driver for CUDA {1} "
       "or later, or compile them with a Ricci that is built with CUDA {2}",
       version_text(version), toolkit, version / 1000);
}

std::shared_ptr<Module> load_module(const runtime::Recipe& recipe, const runtime::Launch& launch, int device) {
  const DeviceDescription& card = describe(device);
  const std::string& cubin = recipe.binaries[launch.binary].code;
  check_driver(cubin);
  const int shared_bytes = launch.geometry.shared_bytes;
  if (shared_bytes > card.shared_bytes) {
    fail(ErrorKind::argument,
         "the plan is for {0} and needs {1} bytes of shared memory, but cuda:{2}, which is {3}, has {4}: compile it "
         "for {3}",
         recipe.target, shared_bytes, device, card.target, card.shared_bytes);
  }
  auto module = std::make_shared<Module>();
  const CUresult result = driver().module_load(&module->handle, cubin.data());
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
    fail(ErrorKind::argument, "the plan is for {}, and cannot run on cuda:{}, which is {}", recipe.target, device,
         card.target);
  }
  check(result, "load a kernel");
  check(driver().module_get_function(&module->function, module->handle, launch.name.c_str()),
        "find a kernel in its module");
  if (shared_bytes > 0) {
    check(driver().function_set_attribute(module->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                          shared_bytes),
          "give a kernel its shared memory");
  }
  return module;
}

/// The modules of one context, by their cubin's digest, their kernel's name and its shared memory.
struct ContextModules {
  Context context{};
  std::map<std::tuple<std::string, std::string, int>, std::shared_ptr<Module>> loaded{};
  std::size_t loads_since_sweep = 0;
};

/// Launches may still be queued after their plan has gone, and the driver does not promise to wait for them.
void unload_unused(ContextModules& modules) {
  modules.loads_since_sweep = 0;
  std::vector<CUmodule> unused;
  std::erase_if(modules.loaded, [&](const auto& entry) {
    const bool is_unused = entry.second.use_count() == 1 && !entry.second->is_captured;
    if (is_unused) unused.push_back(entry.second->handle);
    return is_unused;
  });
  if (!unused.empty()) wait_for(modules.context);
  for (CUmodule handle : unused) check(driver().module_unload(handle), "unload a kernel");
}

}  // namespace

std::shared_ptr<Module> find_module(const runtime::Recipe& recipe, const runtime::Launch& launch, int device,
                                    Queue queue) {
  static auto& contexts = *new std::map<ContextId, ContextModules>;  // Outlives the user's static objects.
  static std::mutex mutex;
  const std::tuple key(runtime::digest(recipe.binaries[launch.binary].code), launch.name, launch.geometry.shared_bytes);
  const std::scoped_lock lock(mutex);
  ContextModules& modules = contexts.try_emplace(queue.context.id, ContextModules{queue.context}).first->second;
  if (const auto found = modules.loaded.find(key); found != modules.loaded.end()) return found->second;
  if (++modules.loads_since_sweep >= loads_between_sweeps && is_running(queue)) unload_unused(modules);
  return modules.loaded.emplace(key, load_module(recipe, launch, device)).first->second;
}

}  // namespace ricci::cuda
