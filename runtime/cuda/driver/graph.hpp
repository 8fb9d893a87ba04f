#pragma once

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

namespace ricci::cuda {

/// Kernels that run one after another, and that one call starts. It may be changed or destroyed while they run.
class Graph {
 public:
  Graph();

  /// These two copy the kernel's arguments. All kernels are added before the first launch, and changed only after it.
  void add(const CUDA_KERNEL_NODE_PARAMS& kernel);
  void change(std::size_t position, const CUDA_KERNEL_NODE_PARAMS& kernel);

  void launch(CUstream stream);

 private:
  struct Deleter {
    void operator()(CUgraph graph) const;
    void operator()(CUgraphExec executable) const;
  };

  std::unique_ptr<std::remove_pointer_t<CUgraph>, Deleter> graph_;
  std::unique_ptr<std::remove_pointer_t<CUgraphExec>, Deleter> executable_;
  std::vector<CUgraphNode> nodes_;
};

}  // namespace ricci::cuda
