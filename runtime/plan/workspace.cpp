#include "runtime/plan/workspace.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/base/host_memory.hpp"
#include "runtime/base/per_thread.hpp"
#include "runtime/cuda/driver/api.hpp"

namespace ricci::runtime {
namespace {

/// A run on the CPU ends before its call returns, so each thread needs only one block, which it keeps if it is small.
struct HostWorkspace : KeptBlock {};

constexpr std::int64_t most_workspace_bytes_kept = 16 << 20;

}  // namespace

Workspace::Workspace(std::size_t bytes, Device device, const RunOptions& options)
    : data_(options.workspace), bytes_(bytes), device_(device), stream_(options.stream) {
  if (bytes == 0) return;
  if (data_ != nullptr) {
    if (options.workspace_bytes >= bytes) return;
    fail(ErrorKind::memory, "the workspace has {} bytes, but the plan needs {}", options.workspace_bytes, bytes);
  }
  if (options.allocator == nullptr && device == Device::cpu()) {
    data_ = kept_.emplace(per_thread<HostWorkspace>(), most_workspace_bytes_kept)
                .at_least(static_cast<std::int64_t>(bytes));
  } else {
    lender_ = options.allocator != nullptr ? options.allocator : &cuda::pool_allocator();
    data_ = lender_->allocate(bytes, device, stream_);
  }
  if (data_ == nullptr) fail(ErrorKind::memory, "{} has too little free memory for {} bytes", to_string(device), bytes);
}

Workspace::~Workspace() {
  if (lender_ != nullptr) lender_->deallocate(data_, bytes_, device_, stream_);
}

}  // namespace ricci::runtime
