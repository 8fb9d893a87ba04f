#pragma once

#include <cstddef>

#include "ricci/options.hpp"

namespace ricci::runtime {

/// The temporary memory of one run: the caller's own, or else borrowed from an allocator for as long as this lives. No
/// two runs at one time get the same memory, and a warm one asks nothing of the heap.
class Workspace {
 public:
  Workspace(std::size_t bytes, Device device, const RunOptions& options);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  void* data_;
  std::size_t bytes_;
  Device device_;
  Stream stream_;
  Allocator* lender_ = nullptr;
};

}  // namespace ricci::runtime
