// What the back end asks of the driver and of NVRTC, with no CUDA header. `DeviceCalls` explains more.
// Devices are named by their ordinals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ricci/allocator.hpp"
#include "ricci/tensor.hpp"
#include "runtime/recipe/device_calls.hpp"
#include "runtime/recipe/recipe.hpp"
#include "runtime/recipe/runner.hpp"

namespace ricci::cuda {

struct DeviceDescription {
  std::string name{};
  std::string uuid{};  ///< Its 16 bytes.
  std::string pci_address{};
  std::string target{};
  std::int64_t total_memory = 0;
  int multiprocessors = 0;
  int shared_bytes = 0;               ///< The most that one block may have.
  bool starts_kernels_early = false;  ///< Whether it has programmatic dependent launch, in graphs too.
};

/// Throws, naming the cause, if Ricci cannot use the device.
const DeviceDescription& describe(int device);

/// The calling thread's current device, or else the first, among those that Ricci can use and that have the target, if
/// one is given. Throws if that device would serve but its driver cannot.
std::optional<int> preferred_device(std::string_view target = {});

/// Those that Ricci can use.
std::vector<int> usable_devices();

/// Calls `work` with the device's context current, for a library that uses CUDA's runtime API.
void in_context(int device, const std::function<void()>& work);
std::uint64_t context_number(int device);

/// Waits for one stream, or for all.
void synchronize(int device, std::optional<Stream> stream);

/// Whether the stream's work is done. It waits for nothing.
bool is_idle(int device, Stream stream);

/// Whether the stream's work goes into a graph instead of running.
bool is_capturing(int device, Stream stream);

/// The time that the device takes for the work that `enqueue` puts on the stream. It waits for that work.
double measure_seconds(int device, Stream stream, const std::function<void()>& enqueue);

/// Throws for the mistakes that the device's kernels have found since the last call. It waits for nothing.
void report_faults(int device);

/// At least one byte, allocated and later freed in order on `stream`.
runtime::Allocated allocate(int device, std::int64_t bytes, Stream stream);

/// Lends memory from the same pool, in order on the stream of each call.
Allocator& pool_allocator();

/// Sets every byte in the tensor's range to zero.
void clear(const Tensor& tensor, Stream stream);

/// Starts a copy between two ranges of one size that do not meet. Both are on one GPU, or one is on the host.
void copy_bytes(const Tensor& source, const Tensor& destination, Stream stream);

/// Touches no device until it is called.
runtime::Runner make_runner(const std::shared_ptr<const runtime::Recipe>& recipe);

/// Tells kinds of binary apart, without loading the compiler.
std::string binary_format();

/// Changes with every release of the compiler, which it does not load. Empty if there is none.
std::string installed_compiler();

/// All that a binary depends on apart from its source, the kernel library and its target.
std::string compiler_identity();

codegen::Binary compile_binary(const std::string& source, const std::string& target);

std::string compile_ptx(const std::string& source, const std::string& target);

}  // namespace ricci::cuda
