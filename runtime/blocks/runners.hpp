// The two ways to run the stages of a block-sparse einsum.
#pragma once

#include <functional>
#include <span>

#include "compiler/blocks/stage.hpp"
#include "ricci/tensor.hpp"
#include "runtime/shape_free/library.hpp"

namespace ricci::runtime {

struct BlockCall {
  Device device;
  Stream stream;
  int threads = 0;
  std::span<const std::int64_t> addresses{};  ///< Of each buffer.
  std::span<const Tensor> inputs{};           ///< With these, the call is put in order with other uses of the memory.
  std::span<const Tensor> outputs{};
};

struct BlockRunner {
  std::function<void(const BlockCall&)> run{};  ///< Many threads may call it at once.
  std::size_t bytes = 0;                        ///< That it holds.
};

/// A launch of a grouped kernel for each stage. It copies their table to the device, in order on the stream.
BlockRunner run_from_table(std::span<const blocks::Stage> stages, DType type, Device device, Stream stream);

/// The shape-free kernels of a dense einsum for each task, which has at most one term. Threads share out the short
/// ones.
BlockRunner run_task_by_task(std::span<const blocks::Stage> stages, DType type, const KernelLibrary& library);

}  // namespace ricci::runtime
