#pragma once

#include <cstddef>

#include "ricci/device.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// Where a run gets its workspace, for a program that has a pool of its own. Runs on several threads call it at once.
class Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  /// Memory that is aligned to 256 bytes, and that the stream's next work may use. It may throw, or give null.
  virtual void* allocate(std::size_t bytes, Device device, Stream stream) = 0;

  /// On a GPU this comes once the run is queued, so the memory is free only for work that follows on that stream.
  virtual void deallocate(void* memory, std::size_t bytes, Device device, Stream stream) noexcept = 0;
};

}  // namespace ricci
#pragma GCC visibility pop
