#include "runtime/plan/workspace.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::runtime {

Workspace::Workspace(std::size_t bytes, Device device, const RunOptions& options)
    : data_(options.workspace), bytes_(bytes), device_(device), stream_(options.stream) {
  if (bytes == 0) return;
  if (data_ != nullptr) {
    if (options.workspace_bytes >= bytes) return;
    fail(ErrorKind::memory, "the workspace has {} bytes, but the plan needs {}", options.workspace_bytes, bytes);
  }
  lender_ = options.allocator != nullptr ? options.allocator : &calls_of(device).workspace_allocator();
  data_ = lender_->allocate(bytes, device, stream_);
  if (data_ == nullptr) fail(ErrorKind::memory, "{} has too little free memory for {} bytes", to_string(device), bytes);
}

Workspace::~Workspace() {
  if (lender_ != nullptr) lender_->deallocate(data_, bytes_, device_, stream_);
}

}  // namespace ricci::runtime
