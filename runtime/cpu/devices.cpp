#include "runtime/cpu/devices.hpp"

#include <cstdlib>
#include <cstring>

#include "compiler/support/fail.hpp"
#include "runtime/base/per_thread.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/cpu/ceilings.hpp"
#include "runtime/cpu/host.hpp"
#include "runtime/cpu/host_memory.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/cpu/tasks.hpp"

namespace ricci::cpu {
namespace {

/// A run ends before its call returns, so each thread keeps one block, if it is small. A run within another, as by a
/// Python signal handler, gets its own.
class WorkspaceAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device /*device*/, Stream /*stream*/) override {
    const auto size = static_cast<std::int64_t>(bytes);
    if (lent_ != nullptr || size > most_bytes_kept) return allocate_host_block(size).release();
    return lent_ = kept_.at_least(size);
  }

  void deallocate(void* memory, std::size_t /*bytes*/, Device /*device*/, Stream /*stream*/) noexcept override {
    if (memory == lent_) {
      lent_ = nullptr;
    } else {
      std::free(memory);
    }
  }

 private:
  static constexpr std::int64_t most_bytes_kept = 16 << 20;

  KeptBlock kept_;
  void* lent_ = nullptr;
};

Allocator& workspace_allocator() { return runtime::per_thread<WorkspaceAllocator>(); }

runtime::Allocated allocate_block(int /*device*/, std::int64_t bytes, Stream /*stream*/) {
  HostBlock data = allocate_host_block(bytes);
  if (data == nullptr) fail(ErrorKind::memory, "cpu has too little free memory for {} bytes", bytes);
  return {std::move(data)};
}

int count_threads(int asked) { return asked > 0 ? asked : load_kernels().default_threads(); }

void share_out(std::int64_t count, int threads, const std::function<void(std::int64_t)>& work) {
  std::function<void(std::int64_t)> own = std::cref(work);
  void* const argument = &own;
  const auto entry = [](void* const* arguments, std::int64_t task, void*) {
    (*static_cast<decltype(own)*>(*arguments))(task);
  };
  run_tasks({entry, &argument, count, 0}, load_kernels(), count_threads(threads));
}

void clear_bytes(const Tensor& tensor, Stream /*stream*/) {
  std::memset(tensor.state().first_byte(), 0, tensor.state().addresses.bytes());
}

void copy_bytes(const Tensor& source, const Tensor& destination, Stream /*stream*/) {
  std::memcpy(destination.state().first_byte(), source.state().first_byte(), source.state().addresses.bytes());
}

}  // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it takes the lambdas' bodies for the initialiser.
constinit const runtime::DeviceCalls device_calls = {
    .is_host = true,
    .dlpack_type = 1,  // kDLCPU
    .label = [](int) { return std::string("cpu"); },
    .name = [](int) { return host_name(); },
    .target = [](int) { return std::string(target_name); },
    .total_memory = [](int) { return total_memory(); },
    .uuid = [](int) { return std::string(); },
    .pci_address = [](int) { return std::string(); },
    .in_context = [](int, const std::function<void()>& work) { work(); },
    .context_number = [](int) { return std::uint64_t{0}; },
    .synchronize = [](int, std::optional<Stream>) {},
    .is_idle = [](int, Stream) { return true; },
    .is_capturing = [](int, Stream) { return false; },
    .measure_seconds = [](int, Stream, const std::function<void()>& work) { return seconds_for(work); },
    .host_threads = count_threads,
    .share_out = share_out,
    .report_faults = [](int) {},
    .allocate = allocate_block,
    .workspace_allocator = workspace_allocator,
    .clear = clear_bytes,
    .copy_bytes = copy_bytes};

}  // namespace ricci::cpu
