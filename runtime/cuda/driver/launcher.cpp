#include "runtime/cuda/driver/launcher.hpp"

#include "runtime/base/environment.hpp"
#include "runtime/cuda/driver/driver.hpp"
#include "runtime/cuda/driver/tensor_map.hpp"

namespace ricci::cuda {
namespace {

using runtime::SliceNumbers;
using runtime::Stretch;

// Making a graph costs about as much as launching its kernels a few times.
constexpr std::size_t least_graph_launches = 4;
constexpr double least_graph_runs = 8;

}  // namespace

bool waits_after_launch(Queue queue) {
  static const bool is_asked = runtime::is_on("RICCI_SYNC", false);
  return is_asked && !is_capturing(queue);
}

void Launcher::start(const Stretch& stretch, SliceNumbers slice) {
  if (graphs_.contains(&stretch) || is_worth_a_graph(stretch)) {
    replay(stretch, slice);
    return;
  }
  for (std::size_t index = stretch.first; index < stretch.end; ++index) {
    launch(launches_[index], prepare(stretch, index, slice));
  }
}

CUDA_KERNEL_NODE_PARAMS Launcher::prepare(const Stretch& stretch, std::size_t index, SliceNumbers slice) {
  const LoadedLaunch& loaded = launches_[index];
  const codegen::Geometry& geometry = loaded.launch->geometry;
  const std::int64_t blocks = runtime::count_blocks(geometry, call_.extents, loaded.multiprocessors);
  stretch.move(index, fill_record(record_, *loaded.launch, call_, blocks, fault_), slice);
  append_tensor_maps(record_, loaded.launch->arguments.size(), loaded.launch->tensor_maps, call_.extents);

  CUDA_KERNEL_NODE_PARAMS kernel{};
  kernel.func = loaded.module->function;
  kernel.gridDimX = static_cast<unsigned>(blocks);
  kernel.blockDimX = static_cast<unsigned>(geometry.threads);
  kernel.gridDimY = kernel.gridDimZ = kernel.blockDimY = kernel.blockDimZ = 1;
  kernel.sharedMemBytes = static_cast<unsigned>(geometry.shared_bytes);
  kernel.kernelParams = &parameter_;
  return kernel;
}

bool Launcher::is_worth_a_graph(const Stretch& stretch) const {
  return stretch.end - stretch.first >= least_graph_launches && stretch.runs() >= least_graph_runs &&
         !waits_after_launch(queue_) && !is_capturing(queue_);
}

void Launcher::replay(const Stretch& stretch, SliceNumbers slice) {
  const auto [entry, is_new] = graphs_.try_emplace(&stretch);
  Graph& graph = entry->second;
  for (std::size_t index = stretch.first; index < stretch.end; ++index) {
    if (is_new) {
      graph.add(prepare(stretch, index, slice));
    } else if (stretch.moves(index)) {
      graph.change(index - stretch.first, prepare(stretch, index, slice));
    }
  }
  graph.launch(queue_.stream);
}

void Launcher::launch(const LoadedLaunch& loaded, const CUDA_KERNEL_NODE_PARAMS& kernel) const {
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig configuration{.gridDimX = kernel.gridDimX,
                                     .gridDimY = 1,
                                     .gridDimZ = 1,
                                     .blockDimX = kernel.blockDimX,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .sharedMemBytes = kernel.sharedMemBytes,
                                     .hStream = queue_.stream,
                                     .attrs = &early,
                                     .numAttrs = loaded.starts_early ? 1U : 0U};
  CUresult result = driver().launch_kernel(&configuration, kernel.func, kernel.kernelParams, nullptr);
  if (result == CUDA_SUCCESS && waits_after_launch(queue_)) result = driver().stream_synchronize(queue_.stream);
  if (result != CUDA_SUCCESS) check(result, "run the kernel " + loaded.launch->name);
}

}  // namespace ricci::cuda
