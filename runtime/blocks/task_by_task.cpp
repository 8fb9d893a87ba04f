#include <algorithm>
#include <bit>
#include <unordered_map>

#include "compiler/shape_free/route.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/interrupt.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/base/key.hpp"
#include "runtime/blocks/runners.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/workspace.hpp"

namespace ricci::runtime {
namespace {

using Region = compiler::Location::Region;
using shape_free::PerTensor;
using shape_free::Work;

/// A thread takes short tasks in bundles of about this long.
constexpr double bundle_seconds = 2e-5;

/// A task of more than this share of what each core has to do is worth all of them.
constexpr double large_share = 0.125;

/// The launches that do every task of one shape. Their inputs 0, 1 and 2 stand for the task's tensors.
struct TaskRoute {
  std::vector<shape_free::Launch> launches{};
  std::int64_t scratch_bytes = 0;
  double seconds = 0;  ///< On one core.
};

struct DenseTask {
  std::size_t route = 0;
  PerTensor offsets{};  ///< In bytes.
};

struct DenseStage {
  std::array<std::size_t, 3> buffers{};
  std::vector<DenseTask> large{};
  std::vector<std::vector<DenseTask>> bundles{};
};

class TaskRouter {
 public:
  TaskRouter(DType type, const KernelLibrary& library) : type_(type), library_(library) {}

  DenseStage dense_stage(const blocks::Stage& stage) {
    const blocks::Labels labels = blocks::joined(stage.tensors[blocks::result].labels, stage.summed());
    std::array<std::vector<std::size_t>, 3> digits;
    DenseStage made;
    for (std::size_t tensor = 0; tensor < digits.size(); ++tensor) {
      digits[tensor] = blocks::positions_of(stage.tensors[tensor].labels, labels);
      made.buffers[tensor] = stage.tensors[tensor].buffer;
    }
    std::vector<DenseTask> tasks;
    double seconds = 0;
    for (const blocks::Task& task : stage.tasks) {
      check_interrupt();
      seconds += routes_[tasks.emplace_back(dense_task(stage, task, digits, labels.size())).route].seconds;
    }

    const double large = std::max(large_share * seconds / library_.catalog().machine.processors, bundle_seconds);
    double bundled = INFINITY;
    for (const DenseTask& task : tasks) {
      const double own = routes_[task.route].seconds;
      if (own > large) {
        made.large.push_back(task);
        continue;
      }
      if (bundled >= bundle_seconds) {
        made.bundles.emplace_back();
        bundled = 0;
      }
      made.bundles.back().push_back(task);
      bundled += own;
    }
    return made;
  }

  std::vector<TaskRoute> take() && { return std::move(routes_); }

 private:
  /// `digits` has, for each axis of each tensor, its place among all the stage's labels.
  DenseTask dense_task(const blocks::Stage& stage, const blocks::Task& task,
                       const std::array<std::vector<std::size_t>, 3>& digits, std::size_t labels) {
    using shape_free::Operation;
    const bool is_empty = task.first == task.end;
    const blocks::Term term = is_empty ? blocks::Term{} : stage.terms[task.first];
    const std::array views = {term[0], term[1], task.view};
    const auto element_bytes = static_cast<std::int64_t>(size_of(type_));
    Work work{.operation = is_empty ? Operation::clear : stage.has_right ? Operation::product : Operation::sum};
    work.digits.resize(labels, {1, {}, true});
    DenseTask made;
    for (std::size_t tensor = 0; tensor < views.size(); ++tensor) {
      if (!work.has(tensor)) continue;
      const blocks::Views& own = stage.tensors[tensor];
      work.tensors[tensor] = {{Region::input, tensor}, type_, element_bytes};
      made.offsets[tensor] = own.offsets[views[tensor]] * element_bytes;
      for (std::size_t axis = 0; axis < own.labels.size(); ++axis) {
        shape_free::Digit& digit = work.digits[digits[tensor][axis]];
        digit.extent = own.extents_of(views[tensor])[axis];
        digit.strides[tensor] = own.strides_of(views[tensor])[axis];
        digit.is_summed = tensor != blocks::result;
      }
    }
    std::erase_if(work.digits, [](const shape_free::Digit& digit) { return digit.extent == 1; });
    if (work.operation == Operation::sum && std::ranges::none_of(work.digits, &shape_free::Digit::is_summed)) {
      work.operation = Operation::copy;
    }
    tidy(work);
    made.route = number_of(work);
    return made;
  }

  std::size_t number_of(const Work& work) {
    key_.clear();
    key_.add(work.operation);
    for (const auto& [extent, strides, is_summed] : work.digits) key_.add(extent).add(strides).add(is_summed);
    const auto [entry, is_new] = numbers_.try_emplace(key_.take(), routes_.size());
    if (is_new) routes_.push_back(route_of(work));
    return entry->second;
  }

  TaskRoute route_of(const Work& work) const {
    const shape_free::Catalog& catalog = library_.catalog();
    const shape_free::Route route = find_route(work, catalog, compiler::max_temporary_bytes);
    TaskRoute made{.scratch_bytes = route.scratch_bytes};
    for (const auto& [part, choice] : route.legs) {
      std::optional<shape_free::Launch> launch =
          std::isfinite(route.seconds) ? bind(part, choice, catalog) : std::nullopt;
      if (!launch) fail(ErrorKind::limit, "a block has more axes than a kernel can take");
      made.seconds += choice.seconds * (launch->is_serial ? 1 : catalog.machine.processors);
      made.launches.push_back(std::move(*launch));
    }
    return made;
  }

  DType type_;
  const KernelLibrary& library_;
  Key key_;
  std::unordered_map<std::string, std::size_t, QuickHash> numbers_;
  std::vector<TaskRoute> routes_;
};

struct DenseStages {
  const KernelLibrary* library;
  std::vector<DenseStage> stages{};
  std::vector<TaskRoute> routes{};

  void operator()(const BlockCall& call) const {
    for (const DenseStage& stage : stages) {
      for (const DenseTask& task : stage.large) run(stage, task, call, call.threads);
      calls_of(call.device).share_out(std::ssize(stage.bundles), call.threads, [&](std::int64_t bundle) {
        for (const DenseTask& task : stage.bundles[bundle]) run(stage, task, call, 1);
      });
    }
  }

  void run(const DenseStage& stage, const DenseTask& task, const BlockCall& call, int threads) const {
    const TaskRoute& route = routes[task.route];
    const Workspace scratch(route.scratch_bytes, call.device, {});
    for (const shape_free::Launch& launch : route.launches) {
      library->start(
          launch, {call.device, call.stream, {}, {}, {}, nullptr}, threads, [&](const compiler::Location& location) {
            if (location.region == Region::workspace) {
              return std::bit_cast<std::int64_t>(scratch.data()) + location.offset;
            }
            return call.addresses[stage.buffers[location.tensor]] + task.offsets[location.tensor] + location.offset;
          });
    }
  }
};

}  // namespace

BlockRunner run_task_by_task(std::span<const blocks::Stage> stages, DType type, const KernelLibrary& library) {
  constexpr std::size_t bytes_per_route = 512;
  TaskRouter router(type, library);
  DenseStages made{&library};
  std::size_t bytes = 0;
  for (const blocks::Stage& stage : stages) {
    made.stages.push_back(router.dense_stage(stage));
    bytes += stage.tasks.size() * sizeof(DenseTask);
  }
  made.routes = std::move(router).take();
  bytes += made.routes.size() * bytes_per_route;
  return {std::move(made), bytes};
}

}  // namespace ricci::runtime
