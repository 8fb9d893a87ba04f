#include "runtime/plan/workspace.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/cuda/backend.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/per_thread.hpp"

namespace ricci::runtime {
namespace {

/// A run on the CPU ends before its call returns, so each thread needs only one block, which it keeps if it is small.
class HostAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device, Stream) override {
    return block_.at_least(static_cast<std::int64_t>(bytes));
  }

  void deallocate(void*, std::size_t, Device, Stream) noexcept override {
    if (block_.bytes() > most_bytes_kept) block_ = {};
  }

 private:
  static constexpr std::int64_t most_bytes_kept = 16 << 20;

  KeptBlock block_;
};

}  // namespace

Workspace::Workspace(std::size_t bytes, Device device, const RunOptions& options)
    : data_(options.workspace), bytes_(bytes), device_(device), stream_(options.stream) {
  if (bytes == 0) return;
  if (data_ != nullptr) {
    if (options.workspace_bytes >= bytes) return;
    fail(ErrorKind::memory, "the workspace has {} bytes, but the plan needs {}", options.workspace_bytes, bytes);
  }
  lender_ = options.allocator;
  if (lender_ == nullptr) lender_ = device == Device::cpu() ? &per_thread<HostAllocator>() : &cuda::pool_allocator();
  data_ = lender_->allocate(bytes, device, stream_);
  if (data_ == nullptr) fail(ErrorKind::memory, "{} has too little free memory for {} bytes", to_string(device), bytes);
}

Workspace::~Workspace() {
  if (lender_ != nullptr) lender_->deallocate(data_, bytes_, device_, stream_);
}

}  // namespace ricci::runtime
