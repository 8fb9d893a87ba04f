#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "compiler/support/fail.hpp"
#include "runtime/cache/hash.hpp"
#include "runtime/cuda/allocation.hpp"
#include "runtime/cuda/backend.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/faults.hpp"
#include "runtime/cuda/starter.hpp"

namespace ricci::cuda {
namespace {

using runtime::Call;
using runtime::Launch;
using runtime::Recipe;

CUfunction load_function(const Recipe& recipe, const Launch& launch, int device) {
  CUmodule module = nullptr;
  const CUresult result = driver().module_load(&module, recipe.binaries[launch.binary].code.data());
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
    fail(ErrorKind::argument, "the plan is for {}, and cannot run on cuda:{}, which is {}", recipe.target, device,
         describe(device).target);
  }
  check(result, "load a kernel");
  CUfunction function = nullptr;
  check(driver().module_get_function(&function, module, launch.name.c_str()), "find a kernel in its module");
  if (const int shared_bytes = launch.geometry.shared_bytes; shared_bytes > 0) {
    check(driver().function_set_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes),
          "give a kernel its shared memory");
  }
  return function;
}

/// Modules stay until their context ends, since a queued launch or a captured graph may outlive its plan. Plans share
/// them, so making one plan again and again loads it once.
CUfunction find_function(ContextId context, const Recipe& recipe, const Launch& launch, int device) {
  using Key = std::tuple<ContextId, std::string, std::string, int>;
  static auto& functions = *new std::map<Key, CUfunction>;
  static std::mutex mutex;
  const Key key(context, runtime::digest(recipe.binaries[launch.binary].code), launch.name,
                launch.geometry.shared_bytes);
  const std::scoped_lock lock(mutex);
  CUfunction& function = functions[key];
  if (function == nullptr) function = load_function(recipe, launch, device);
  return function;
}

unsigned grid_size(const codegen::Geometry& geometry, int device) {
  const std::int64_t resident = std::int64_t{geometry.blocks_per_multiprocessor} * describe(device).multiprocessors;
  if (resident == 0) return static_cast<unsigned>(geometry.blocks);
  const std::int64_t clusters = std::max<std::int64_t>(resident / geometry.cluster, 1);
  return static_cast<unsigned>(std::min(geometry.blocks, clusters * geometry.cluster));
}

/// A recipe, with its functions in each context that it has run in.
class Program {
 public:
  explicit Program(std::shared_ptr<const Recipe> recipe) : recipe_(std::move(recipe)), itinerary_(*recipe_) {}

  void run(const Call& call) {
    const Queue queue{context_for(call.device.index()), call.stream.handle()};
    const ContextScope scope(queue.context);
    const Loaded& loaded = load(queue.context, call.device.index());
    in_order(queue, call.inputs, call.outputs, [&] {
      Starter starter(loaded.entries, call, loaded.fault, queue);
      itinerary_.walk(
          [&](const runtime::Stretch& stretch, runtime::SliceNumbers slice) { starter.start(stretch, slice); });
    });
    if (waits_after_launch(queue)) report_faults(call.device.index());
  }

 private:
  struct Loaded {
    ContextId context = 0;
    std::vector<LoadedLaunch> entries{};
    std::uint32_t* fault = nullptr;
    std::unique_ptr<const Loaded> older{};
  };

  const Loaded* find(ContextId context) const {
    const Loaded* loaded = newest_;
    while (loaded != nullptr && loaded->context != context) loaded = loaded->older.get();
    return loaded;
  }

  const Loaded& load(CUcontext handle, int device) {
    const ContextId context = identify(handle);
    if (const Loaded* loaded = find(context)) return *loaded;

    const SetUpScope scope;
    std::vector<LoadedLaunch> entries;
    for (const Launch& launch : recipe_->launches) {
      entries.push_back({&launch, find_function(context, *recipe_, launch, device), grid_size(launch.geometry, device),
                         launch.geometry.can_start_early && describe(device).starts_kernels_early});
    }
    const std::vector<std::string>& messages = recipe_->checks.faults;
    std::uint32_t* fault = messages.empty() ? nullptr : fault_word(context, messages);
    const std::scoped_lock lock(mutex_);
    list_ = std::make_unique<const Loaded>(Loaded{context, std::move(entries), fault, std::move(list_)});
    newest_ = list_.get();
    return *list_;
  }

  std::shared_ptr<const Recipe> recipe_;
  runtime::Itinerary itinerary_;
  std::mutex mutex_;
  std::unique_ptr<const Loaded> list_;           ///< It only grows, at its head, so it is read without the lock.
  std::atomic<const Loaded*> newest_ = nullptr;  ///< That head.
};

}  // namespace

runtime::Runner make_runner(const std::shared_ptr<const Recipe>& recipe) {
  return [program = std::make_shared<Program>(recipe)](const Call& call) { program->run(call); };
}

}  // namespace ricci::cuda
