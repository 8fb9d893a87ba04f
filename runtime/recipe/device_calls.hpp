#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "ricci/options.hpp"
#include "ricci/plan.hpp"
#include "ricci/tensor.hpp"

namespace ricci::runtime {

/// Memory that a back end has allocated.
struct Allocated {
  std::shared_ptr<void> owner{};  ///< Points to the first byte.
  void* record = nullptr;         ///< What the back end keeps about it, if anything.
};

/// What a back end does with its devices, which are named by their indices.
struct DeviceCalls {
  /// Whether the host can touch their memory, and their work is done before the call that starts it returns.
  bool is_host;
  int dlpack_type;

  // As the members of `Device`, and `to_string`.
  std::string (*label)(int device);
  std::string (*name)(int device);
  std::string (*target)(int device);
  std::int64_t (*total_memory)(int device);
  std::string (*uuid)(int device);
  std::string (*pci_address)(int device);

  /// Calls `work` in the state that another library needs for the device's tensors.
  void (*in_context)(int device, const std::function<void()>& work);

  /// A number for that state. Memory that was allocated under another may be gone.
  std::uint64_t (*context_number)(int device);

  /// Waits for one stream, or for all.
  void (*synchronize)(int device, std::optional<Stream> stream);

  /// Whether the stream's work is done. It waits for nothing.
  bool (*is_idle)(int device, Stream stream);

  /// Whether the stream's work goes into a graph instead of running.
  bool (*is_capturing)(int device, Stream stream);

  /// The time that the device takes for the work that `enqueue` puts on the stream. It waits for that work.
  double (*measure_seconds)(int device, Stream stream, const std::function<void()>& enqueue);

  /// How many of the host's threads a run keeps busy, given `RunOptions::threads`.
  int (*host_threads)(int asked);

  /// Calls `work` with each number below `count`, on those threads. Only the host has it.
  void (*share_out)(std::int64_t count, int threads, const std::function<void(std::int64_t)>& work);

  /// Throws for the mistakes that the device's kernels have found since the last call. It waits for nothing.
  void (*report_faults)(int device);

  /// At least one byte, aligned as a workspace must be. It is allocated and later freed in order on `stream`.
  Allocated (*allocate)(int device, std::int64_t bytes, Stream stream);

  /// Lends workspaces. A warm call asks nothing of the heap.
  Allocator& (*workspace_allocator)();

  /// Sets every byte in the tensor's range to zero.
  void (*clear)(const Tensor& tensor, Stream stream);

  /// Starts a copy between two ranges of one size that do not meet. Both are on one device, or one is on the host.
  void (*copy_bytes)(const Tensor& source, const Tensor& destination, Stream stream);
};

}  // namespace ricci::runtime
