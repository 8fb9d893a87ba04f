#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "compiler/support/fail.hpp"
#include "runtime/cuda/driver/allocation.hpp"
#include "runtime/cuda/driver/api.hpp"
#include "runtime/cuda/driver/context.hpp"
#include "runtime/cuda/driver/faults.hpp"
#include "runtime/cuda/driver/launcher.hpp"

namespace ricci::cuda {
namespace {

using runtime::Call;
using runtime::Launch;
using runtime::Recipe;

/// A recipe, with its functions in each context that it has run in.
class Program {
 public:
  explicit Program(std::shared_ptr<const Recipe> recipe) : recipe_(std::move(recipe)), launch_order_(*recipe_) {}

  void run(const Call& call) {
    const DeviceScope scope(call.device.index());
    const Queue queue = scope.queue(call.stream);
    const Loaded& loaded = load(queue, call.device.index());
    if (is_capturing(queue)) {
      for (const LoadedLaunch& entry : loaded.entries) entry.module->is_captured = true;
    }
    in_order(queue, call.inputs, call.outputs, [&] {
      Launcher launcher(loaded.entries, call, loaded.fault, queue);
      if (recipe_->unguarded_launch) {
        start_guarded(launcher, call, queue);
        return;
      }
      launch_order_.walk(
          [&](const runtime::Stretch& stretch, runtime::SliceNumbers slice) { launcher.start(stretch, slice); });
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

  /// Such a recipe has no loops.
  void start_guarded(Launcher& launcher, const Call& call, Queue queue) const {
    if (is_capturing(queue)) {
      fail(ErrorKind::not_precompiled,
           "this precompiled plan waits for its gathers, so it cannot be captured: renew its folder with `ricci cache "
           "renew`");
    }
    launcher.start({0, *recipe_->unguarded_launch}, {});
    synchronize(call.device.index(), call.stream);
    report_faults(call.device.index());
    launcher.start({*recipe_->unguarded_launch, recipe_->launches.size()}, {});
  }

  const Loaded* find(ContextId context) const {
    const Loaded* loaded = newest_;
    while (loaded != nullptr && loaded->context != context) loaded = loaded->older.get();
    return loaded;
  }

  const Loaded& load(Queue queue, int device) {
    const ContextId context = queue.context.id;
    if (const Loaded* loaded = find(context)) return *loaded;

    const RelaxedScope scope;
    std::vector<LoadedLaunch> entries;
    for (const Launch& launch : recipe_->launches) {
      entries.push_back({&launch, find_module(*recipe_, launch, device, queue), describe(device).multiprocessors,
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
  runtime::LaunchOrder launch_order_;
  std::mutex mutex_;
  std::unique_ptr<const Loaded> list_;           ///< It only grows, at its head, so it is read without the lock.
  std::atomic<const Loaded*> newest_ = nullptr;  ///< That head.
};

}  // namespace

runtime::Runner make_runner(const std::shared_ptr<const Recipe>& recipe) {
  return [program = std::make_shared<Program>(recipe)](const Call& call) { program->run(call); };
}

}  // namespace ricci::cuda
