#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <span>

#include "runtime/cuda/driver/graph.hpp"
#include "runtime/cuda/driver/module.hpp"
#include "runtime/cuda/driver/queue.hpp"
#include "runtime/recipe/launch_order.hpp"
#include "runtime/recipe/runner.hpp"

namespace ricci::cuda {

/// A launch as it is in one context.
struct LoadedLaunch {
  const runtime::Launch* launch;
  std::shared_ptr<Module> module;
  int multiprocessors;
  bool starts_early;
};

/// Whether $RICCI_SYNC asks for that, and the queue allows it.
bool waits_after_launch(Queue queue);

/// Starts the launches of one run. A stretch that runs for many slices becomes a graph, in which only the kernels whose
/// arguments move are changed from slice to slice.
class Launcher {
 public:
  Launcher(std::span<const LoadedLaunch> launches, const runtime::Call& call, std::uint32_t* fault, Queue queue)
      : launches_(launches), call_(call), fault_(fault), queue_(queue) {}

  void start(const runtime::Stretch& stretch, runtime::SliceNumbers slice);

 private:
  /// What it gives points into this object, and holds until the next call.
  CUDA_KERNEL_NODE_PARAMS prepare(const runtime::Stretch& stretch, std::size_t index, runtime::SliceNumbers slice);

  bool is_worth_a_graph(const runtime::Stretch& stretch) const;
  void replay(const runtime::Stretch& stretch, runtime::SliceNumbers slice);
  void launch(const LoadedLaunch& loaded, const CUDA_KERNEL_NODE_PARAMS& kernel) const;

  alignas(CUtensorMap) runtime::ArgumentRecord record_;
  void* parameter_ = &record_;  ///< The driver copies as many bytes as the kernel takes.
  std::span<const LoadedLaunch> launches_;
  const runtime::Call& call_;
  std::uint32_t* fault_;
  Queue queue_;
  std::map<const runtime::Stretch*, Graph> graphs_;
};

}  // namespace ricci::cuda
